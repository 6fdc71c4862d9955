# rayweld_add_layer(NAME [SOURCES ...] [CUDA_SOURCES ...] [USES layer ...] [LIBRARIES target ...])
#
# Adds src/NAME to the library. A layer sees the public headers, its own and those of the layers
# that it USES, and no others: its include path holds only links to those folders, so an include
# against the order of dependencies does not build.
function(rayweld_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;CUDA_SOURCES;USES;LIBRARIES")

  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)

  set(headers rayweld_${name}_headers)
  add_library(${headers} INTERFACE)
  target_include_directories(${headers} INTERFACE ${root} ${PROJECT_SOURCE_DIR}/include)
  list(TRANSFORM arg_USES REPLACE "(.+)" "rayweld_\\1_headers")
  target_link_libraries(${headers} INTERFACE rayweld_flags ${arg_USES})

  if(RAYWELD_WITH_CUDA)
    list(APPEND arg_SOURCES ${arg_CUDA_SOURCES})
  endif()
  if(arg_SOURCES)
    add_library(rayweld_${name} OBJECT ${arg_SOURCES})
    target_link_libraries(rayweld_${name} PRIVATE ${headers} ${arg_LIBRARIES})
    target_sources(rayweld PRIVATE $<TARGET_OBJECTS:rayweld_${name}>)
    target_link_libraries(rayweld PRIVATE ${arg_LIBRARIES})
  endif()
endfunction()
