// Conjugate gradients for sparse symmetric positive definite systems; see docs/solvers.md.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "rayweld/buffer.h"
#include "rayweld/context.h"

namespace rayweld {

/// Borrows a square matrix on the host, with both triangles, as compressed sparse rows. With a
/// block_size above 1, offsets and columns count square row-major blocks, as in SciPy's BSR format.
/// Columns may come in any order, and repeated entries add up.
struct SparseMatrixView {
  std::span<const int> row_offsets;  ///< One more than there are rows.
  std::span<const int> columns;
  std::span<const double> values;
  int block_size = 1;
};

enum class Preconditioner : std::uint8_t { kJacobi, kBlockJacobi };

struct PreconditionerOptions {
  Preconditioner kind = Preconditioner::kJacobi;
  /// For kBlockJacobi, the sizes of the diagonal blocks in scalar rows, each up to 64. By default
  /// they are the matrix's own blocks.
  std::vector<int> block_sizes;
};

enum class CgStart : std::uint8_t { kZero, kGiven };

struct CgOptions {
  double tolerance = 1e-8;  ///< On ‖b - A x‖ / ‖b‖, as the iteration carries it along.
  int max_iterations = 10000;
  CgStart start = CgStart::kZero;  ///< With kGiven, x holds a first guess.
};

enum class CgTermination : std::uint8_t {
  kConverged,
  kIterationLimit,
  /// The matrix is not positive definite, or a value is not finite. x is the last sound iterate.
  kBreakdown,
};

struct CgSummary {
  CgTermination termination = CgTermination::kConverged;
  int iterations = 0;
  double relative_residual = 0;  ///< ‖b - A x‖ / ‖b‖, computed afresh from x.
};

struct CgResult {
  std::vector<double> x;
  CgSummary summary;
};

/// Keeps a matrix and its preconditioner on the device. The context must outlive it.
class CgSolver {
 public:
  CgSolver(Context& context, const SparseMatrixView& matrix,
           const PreconditionerOptions& preconditioner = {});
  CgSolver(CgSolver&&) noexcept;
  CgSolver& operator=(CgSolver&&) noexcept;
  CgSolver(const CgSolver&) = delete;
  CgSolver& operator=(const CgSolver&) = delete;
  ~CgSolver();

  /// Solves A x = b for vectors on the context's device, and waits for the summary.
  CgSummary Solve(Span<const double> b, Span<double> x, const CgOptions& options = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Solves one system with vectors on the host. It starts from zero, whatever `options.start` says.
CgResult SolveCg(Context& context, const SparseMatrixView& matrix, std::span<const double> b,
                 const CgOptions& options = {}, const PreconditionerOptions& preconditioner = {});

}  // namespace rayweld
