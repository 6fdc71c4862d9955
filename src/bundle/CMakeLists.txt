set(variants float_radial float_centred float_general double_radial double_general)
list(TRANSFORM variants REPLACE "(.+)" "variants/\\1.cc" OUTPUT_VARIABLE host_variants)
list(TRANSFORM variants REPLACE "(.+)" "variants/\\1.cu" OUTPUT_VARIABLE cuda_variants)

rayweld_add_layer(bundle
  SOURCES adjust_bal.cc adjust_model.cc bundle.cc camera_unknowns.cc elimination_plan.cc
    levenberg_marquardt.cc normal_equations.cc normal_product_simd.cc
    observations.cc positioning.cc shared_intrinsics.cc solver_choice.cc
    sum_terms_simd.cc unknowns.cc validate.cc view_pairs.cc visibility.cc ${host_variants}
  CUDA_SOURCES normal_equations.cu positioning.cu structure.cu ${cuda_variants}
  USES sparse
  LIBRARIES hwy::hwy)

# GCC packs the entries of small matrices into vectors by way of memory, and the loads then stall.
set_source_files_properties(positioning.cc ${host_variants} PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-tree-vectorize>)
