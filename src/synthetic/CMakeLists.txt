rayweld_add_layer(synthetic
  SOURCES capture.cc pose_error.cc render.cc
  CUDA_SOURCES render.cu
  USES image)
