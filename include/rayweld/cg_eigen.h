// Conjugate gradients on Eigen's sparse matrices. Only this header needs Eigen.
#pragma once

#include <Eigen/SparseCore>
#include <cstddef>
#include <span>
#include <string>

#include "rayweld/cg.h"
#include "rayweld/error.h"

namespace rayweld {

/// Borrows a compressed matrix that holds both triangles. Being symmetric, it may be of either
/// order.
template <int kOrder>
SparseMatrixView ViewOf(const Eigen::SparseMatrix<double, kOrder, int>& matrix) {
  if (matrix.rows() != matrix.cols()) {
    throw Error(ErrorKind::kInvalidArgument, "matrix is " + std::to_string(matrix.rows()) + " by " +
                                                 std::to_string(matrix.cols()) +
                                                 "; pass a square one");
  }
  if (!matrix.isCompressed()) {
    throw Error(ErrorKind::kInvalidArgument, "matrix is not compressed; call makeCompressed()");
  }
  const auto entries = static_cast<std::size_t>(matrix.nonZeros());
  return {.row_offsets = {matrix.outerIndexPtr(), static_cast<std::size_t>(matrix.rows()) + 1},
          .columns = {matrix.innerIndexPtr(), entries},
          .values = {matrix.valuePtr(), entries}};
}

template <int kOrder>
CgResult SolveCg(Context& context, const Eigen::SparseMatrix<double, kOrder, int>& matrix,
                 const Eigen::VectorXd& b, const CgOptions& options = {},
                 const PreconditionerOptions& preconditioner = {}) {
  return SolveCg(context, ViewOf(matrix), std::span(b.data(), static_cast<std::size_t>(b.size())),
                 options, preconditioner);
}

}  // namespace rayweld
