target_sources(${target} PRIVATE sift/scenes.cc)
target_link_libraries(${target} PRIVATE cudasift)
