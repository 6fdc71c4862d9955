rayweld_add_layer(image
  SOURCES blur.cc blur_simd.cc convert.cc convert_simd.cc frame_uploader.cc resize.cc resize_simd.cc
          views.cc
  CUDA_SOURCES blur_narrow.cu blur_wide.cu convert.cu remap.cu resize.cu
  USES runtime
  LIBRARIES hwy::hwy)
# GCC will not vectorise the clamps in these while a comparison may trap.
set_source_files_properties(convert_simd.cc resize_simd.cc
  PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
