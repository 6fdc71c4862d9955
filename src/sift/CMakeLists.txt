find_package(hwy REQUIRED GLOBAL)

rayweld_add_layer(sift
  SOURCES describe_simd.cc detect_simd.cc extractor.cc feature_downloader.cc features.cc
          resample_simd.cc scale_space.cc select.cc
  CUDA_SOURCES describe.cu detect.cu download.cu orient.cu resample.cu select.cu
  USES image runtime
  LIBRARIES hwy::hwy)

# Without this, GCC keeps the loops that choose between two floats scalar. Results are the same.
set_source_files_properties(describe_simd.cc PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
