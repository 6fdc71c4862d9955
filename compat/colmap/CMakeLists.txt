find_package(SQLite3 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(rayweld-colmap ${sources})
target_include_directories(rayweld-colmap PRIVATE .)
target_link_libraries(rayweld-colmap
  PRIVATE rayweld rayweld_program rayweld_flags fmt::fmt SQLite::SQLite3 Eigen3::Eigen)
target_compile_definitions(rayweld-colmap PRIVATE EIGEN_MPL2_ONLY)
# The work is all in the library, and these files compile in half the time at this level.
target_compile_options(rayweld-colmap PRIVATE -O1)
rayweld_reuse_standard_headers(rayweld-colmap)
