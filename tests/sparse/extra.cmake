find_package(Eigen3 REQUIRED)
target_link_libraries(${target} PRIVATE Eigen3::Eigen)
