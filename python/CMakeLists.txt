# The Python package. In an ordinary build it is put together in build/python.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
nanobind_add_module(rayweld-python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN rayweld ${sources})
target_link_libraries(rayweld-python PRIVATE rayweld_shared rayweld_flags fmt::fmt)
set(package ${CMAKE_CURRENT_BINARY_DIR}/rayweld)
set_target_properties(rayweld-python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)

if(SKBUILD)
  set_target_properties(${RAYWELD_SHARED_PROGRAMS} PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS rayweld-python DESTINATION rayweld)
  install(TARGETS rayweld_shared DESTINATION rayweld/lib)
  install(TARGETS ${RAYWELD_SHARED_PROGRAMS} DESTINATION rayweld/bin)
else()
  file(GLOB modules CONFIGURE_DEPENDS rayweld/*.py rayweld/*.pyi rayweld/py.typed)
  file(MAKE_DIRECTORY ${package})
  foreach(module ${modules})
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/bin ${package}/bin SYMBOLIC)
endif()
