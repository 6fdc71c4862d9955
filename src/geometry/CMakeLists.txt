rayweld_add_layer(geometry
  SOURCES triangulate.cc two_view.cc
  CUDA_SOURCES ransac_essential.cu ransac_projective.cu
  USES runtime)
