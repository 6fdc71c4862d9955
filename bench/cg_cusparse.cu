// Jacobi conjugate gradients from cuSPARSE and cuBLAS calls. Scalars stay on the device, apart from
// one wait in each iteration for the residual's norm.
#include <cublas_v2.h>
#include <cusparse.h>

#include <chrono>
#include <memory>
#include <type_traits>

#include "bal_inputs.h"

namespace rayweld::bench {
namespace {

template <class Handle, class Status, class Argument>
auto Owned(Handle handle, Status (*destroy)(Argument)) {
  return std::unique_ptr<std::remove_pointer_t<Handle>, Status (*)(Argument)>(handle, destroy);
}

// cuBLAS cannot divide two scalars on the device, so the updates that need a quotient are kernels.

__global__ void TurnDirection(int n, const double* r_dot_z, const double* before, const double* z,
                              double* p) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) p[i] = z[i] + (before != nullptr ? *r_dot_z / *before : 0) * p[i];
}

__global__ void Advance(int n, const double* r_dot_z, const double* p_dot_q, const double* p,
                        const double* q, double* x, double* r) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= n) return;
  const double alpha = *r_dot_z / *p_dot_q;
  x[i] += alpha * p[i];
  r[i] -= alpha * q[i];
}

std::vector<double> InverseDiagonal(const NormalMatrix& matrix) {
  std::vector<double> inverse(matrix.right_side.size());
  for (int row = 0; row < std::ssize(inverse); ++row) {
    for (int i = matrix.row_offsets[row]; i < matrix.row_offsets[row + 1]; ++i) {
      if (matrix.columns[i] == row) inverse[row] = 1 / matrix.values[i];
    }
  }
  return inverse;
}

class Product {
 public:
  Product(Run& run, const NormalMatrix& matrix, double* input, double* output)
      : offsets_(ToDevice(run.context(), matrix.row_offsets)),
        columns_(ToDevice(run.context(), matrix.columns)),
        values_(ToDevice(run.context(), matrix.values)) {
    const std::int64_t rows = offsets_.size() - 1;
    Check(cusparseCreate(&handle_));
    Check(cusparseSetStream(handle_, run.stream()));
    Check(cusparseCreateCsr(&matrix_, rows, rows, values_.size(), offsets_.data(), columns_.data(),
                            values_.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    Check(cusparseCreateDnVec(&input_, rows, input, CUDA_R_64F));
    Check(cusparseCreateDnVec(&output_, rows, output, CUDA_R_64F));
    std::size_t bytes = 0;
    Call(cusparseSpMV_bufferSize, &bytes);
    scratch_ = {run.context(), static_cast<std::int64_t>(bytes) + 1};
    Call(cusparseSpMV_preprocess, scratch_.data());
  }
  Product(const Product&) = delete;
  Product& operator=(const Product&) = delete;
  ~Product() {
    cusparseDestroyDnVec(output_);
    cusparseDestroyDnVec(input_);
    cusparseDestroySpMat(matrix_);
    cusparseDestroy(handle_);
  }

  void Queue() { Call(cusparseSpMV, scratch_.data()); }

 private:
  template <class Function, class Last>
  void Call(Function function, Last last) {
    const double one = 1;
    const double zero = 0;
    Check(function(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_, input_, &zero, output_,
                   CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, last));
  }

  Buffer<int> offsets_;
  Buffer<int> columns_;
  Buffer<double> values_;
  Buffer<char> scratch_;
  cusparseHandle_t handle_ = nullptr;
  cusparseSpMatDescr_t matrix_ = nullptr;
  cusparseDnVecDescr_t input_ = nullptr;
  cusparseDnVecDescr_t output_ = nullptr;
};

void TimeCusparse(Run& run, const NormalMatrix& matrix) {
  Context& context = run.context();
  const auto n = static_cast<int>(matrix.right_side.size());
  const Buffer<double> inverse = ToDevice(context, InverseDiagonal(matrix));
  const std::vector<double> zeros(n);
  Buffer<double> p = ToDevice(context, zeros);
  Buffer<double> q(context, n);
  Buffer<double> z(context, n);
  Buffer<double> scalars(context, 4);
  Product product(run, matrix, p.data(), q.data());
  cublasHandle_t blas = nullptr;
  Check(cublasCreate(&blas));
  const auto owned = Owned(blas, cublasDestroy);
  Check(cublasSetStream(blas, run.stream()));
  Check(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));

  const CgOptions options;
  for (const int limit : {20, options.max_iterations}) {  // The first warms up.
    Buffer<double> x = ToDevice(context, zeros);
    Buffer<double> r = ToDevice(context, matrix.right_side);
    context.Synchronize();
    const auto start = std::chrono::steady_clock::now();
    double* r_dot_z = scalars.data();
    double* before = r_dot_z + 1;
    double* p_dot_q = r_dot_z + 2;
    const Span<double> r_dot_r = scalars.span().subspan(3, 1);
    double enough = 0;
    int iterations = 0;
    for (; iterations < limit; ++iterations, std::swap(r_dot_z, before)) {
      Check(cublasDdot(blas, n, r.data(), 1, r.data(), 1, r_dot_r.data()));
      const double squared = ToHost(context, r_dot_r).front();
      if (iterations == 0) enough = squared * options.tolerance * options.tolerance;
      if (squared <= enough) break;
      Check(cublasDdgmm(blas, CUBLAS_SIDE_LEFT, n, 1, r.data(), n, inverse.data(), 1, z.data(), n));
      Check(cublasDdot(blas, n, r.data(), 1, z.data(), 1, r_dot_z));
      TurnDirection<<<n / 256 + 1, 256, 0, run.stream()>>>(
          n, r_dot_z, iterations == 0 ? nullptr : before, z.data(), p.data());
      product.Queue();
      Check(cublasDdot(blas, n, p.data(), 1, q.data(), 1, p_dot_q));
      Advance<<<n / 256 + 1, 256, 0, run.stream()>>>(n, r_dot_z, p_dot_q, p.data(), q.data(),
                                                     x.data(), r.data());
    }
    context.Synchronize();
    run.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    matrix.Judge(ToHost(context, x), iterations, run);
  }
}

const Cases kCases([] {
  for (const BalInput& input : BalInputs()) {
    AddCase("peer/cusparse/cg/" + input.name, Device::kCuda,
            [=](Run& run) { TimeCusparse(run, NormalMatrixOf(run.context(), input)); });
  }
});

}  // namespace
}  // namespace rayweld::bench
