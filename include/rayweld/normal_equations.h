// The linear system of one damped Gauss-Newton step on a BAL problem, with no point eliminated. It
// is the usual yardstick for conjugate gradients; AdjustBundle is the way to solve the problem.
#pragma once

#include <memory>

#include "rayweld/bal.h"
#include "rayweld/cg.h"

namespace rayweld {

/// (JᵀJ + I) x = -Jᵀr in double precision, where J is the Jacobian by the file's own parameters:
/// nine for each camera, then three for each point. The matrix is never formed. The context must
/// outlive this.
class NormalEquations {
 public:
  NormalEquations(Context& context, const BalProblem& problem);
  NormalEquations(NormalEquations&&) noexcept;
  NormalEquations& operator=(NormalEquations&&) noexcept;
  NormalEquations(const NormalEquations&) = delete;
  NormalEquations& operator=(const NormalEquations&) = delete;
  ~NormalEquations();

  int unknowns() const;

  /// Conjugate gradients with the Jacobi preconditioner. x is on the context's device.
  CgSummary Solve(Span<double> x, const CgOptions& options = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rayweld
