find_package(hwy REQUIRED GLOBAL)
find_package(meshoptimizer REQUIRED GLOBAL)

rayweld_add_layer(dense JOIN_CXX USES image ingest sfm
                  LIBRARIES hwy::hwy TBB::tbb meshoptimizer::meshoptimizer)
set_source_files_properties(depth/patch_match_simd.cc PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
