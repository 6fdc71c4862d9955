cmake_minimum_required(VERSION 3.25)
project(rayweld VERSION 0.1.0 DESCRIPTION "From pixels to geometry" LANGUAGES CXX)

option(RAYWELD_CUDA "Build the CUDA back end where nvcc is found" ON)
option(RAYWELD_BUILD_CLI "Build the rayweld program" ${PROJECT_IS_TOP_LEVEL})
option(RAYWELD_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(RAYWELD_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(RAYWELD_BUILD_BENCHMARKS "Build rayweld-bench" ${PROJECT_IS_TOP_LEVEL})
option(RAYWELD_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/compilers.cmake)
include(cmake/layers.cmake)

add_library(rayweld STATIC)
add_library(rayweld::rayweld ALIAS rayweld)
target_include_directories(rayweld PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(rayweld PUBLIC cxx_std_20)

# In dependency order; see docs/architecture.md.
foreach(layer math runtime image sift match geometry sparse bundle io synthetic sfm pipeline
        video export)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
    add_subdirectory(src/${layer})
  endif()
endforeach()

if(RAYWELD_BUILD_CLI AND EXISTS ${PROJECT_SOURCE_DIR}/cli/CMakeLists.txt)
  add_subdirectory(cli)
endif()
if(RAYWELD_BUILD_EXAMPLES AND EXISTS ${PROJECT_SOURCE_DIR}/examples/CMakeLists.txt)
  add_subdirectory(examples)
endif()
if(RAYWELD_BUILD_BENCHMARKS AND EXISTS ${PROJECT_SOURCE_DIR}/bench/CMakeLists.txt)
  add_subdirectory(bench)
endif()
if(RAYWELD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
