find_package(hwy REQUIRED GLOBAL)

rayweld_add_layer(sparse
  SOURCES block_jacobi.cc cg.cc cg_driver.cc tile_cholesky.cc tile_cholesky_simd.cc
  CUDA_SOURCES cg.cu tile_cholesky.cu
  USES runtime
  LIBRARIES hwy::hwy)
