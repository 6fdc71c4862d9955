rayweld_add_layer(bundle
  SOURCES adjust_model.cc bundle.cc camera_unknowns.cc validate.cc
    explicit_schur.cc positioning.cc unknowns.cc view_pairs.cc visibility.cc
  CUDA_SOURCES positioning.cu reprojection.cu structure.cu
  USES sparse)
