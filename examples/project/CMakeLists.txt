# A project of its own that uses rayweld: an installed one, or the checkout in RAYWELD_SOURCE.
cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES CXX)

if(RAYWELD_SOURCE)
  set(RAYWELD_BUILD_CUDASIFT ON)
  add_subdirectory(${RAYWELD_SOURCE} rayweld)
else()
  find_package(rayweld 0.1 REQUIRED)
endif()

add_executable(reconstruct reconstruct.cc)
target_link_libraries(reconstruct PRIVATE rayweld::rayweld)

add_executable(cudasift-pair ../cudasift_pair.cc)
target_link_libraries(cudasift-pair PRIVATE rayweld::cudasift)
