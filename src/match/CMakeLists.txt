find_package(hwy REQUIRED GLOBAL)

rayweld_add_layer(match
  SOURCES match_pairs.cc search_simd.cc
  CUDA_SOURCES filter.cu search.cu
  USES runtime
  LIBRARIES hwy::hwy)
