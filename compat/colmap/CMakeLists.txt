find_package(SQLite3 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(rayweld-colmap ${sources} ${PROJECT_SOURCE_DIR}/cli/console.cc)
target_include_directories(rayweld-colmap PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(rayweld-colmap PRIVATE rayweld rayweld_flags fmt::fmt SQLite::SQLite3)
# The work is all in the library, and these files compile in half the time at this level.
target_compile_options(rayweld-colmap PRIVATE -O1)
