find_package(hwy REQUIRED GLOBAL)

rayweld_add_layer(sparse
  SOURCES tile_cholesky.cc tile_cholesky_simd.cc
  CUDA_SOURCES tile_cholesky.cu
  USES runtime
  LIBRARIES hwy::hwy)
