#include "bundle/cameras/variants/define.h"

namespace rayweld {

template std::unique_ptr<CameraProblem> MakeCameraProblem<DoubleFull>(Context&, const Visibility&,
                                                                      const Unknowns&,
                                                                      SolverRequest);

}  // namespace rayweld
