find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(rayweld-cli ${sources})
set_target_properties(rayweld-cli PROPERTIES OUTPUT_NAME rayweld)
target_link_libraries(rayweld-cli
  PRIVATE rayweld rayweld_flags CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
# The work is all in the library, and these files compile in half the time at this level.
target_compile_options(rayweld-cli PRIVATE -O1)
