#include "bundle/cameras/variants/define.h"

namespace rayweld {

template std::unique_ptr<CameraProblem> MakeCameraProblem<FloatFull>(Context&, const Visibility&,
                                                                     const Unknowns&,
                                                                     SolverRequest);

}  // namespace rayweld
