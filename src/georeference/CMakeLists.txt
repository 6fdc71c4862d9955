# PROJ is loaded on demand, so only its header is needed.
find_path(RAYWELD_PROJ_INCLUDE proj.h REQUIRED)

rayweld_add_layer(georeference JOIN_CXX USES sfm LIBRARIES Eigen3::Eigen TBB::tbb)
target_compile_definitions(rayweld_georeference PRIVATE EIGEN_MPL2_ONLY)
target_include_directories(rayweld_georeference SYSTEM PRIVATE ${RAYWELD_PROJ_INCLUDE})
