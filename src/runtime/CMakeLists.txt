find_package(TBB REQUIRED GLOBAL)
find_package(fmt REQUIRED GLOBAL)

rayweld_add_layer(runtime
  SOURCES backend.cc context.cc cpu.cc memory.cc primitives.cc
  CUDA_SOURCES cuda.cc primitives.cu
  USES math
  LIBRARIES TBB::tbb fmt::fmt $<$<BOOL:${RAYWELD_WITH_CUDA}>:CUDA::cudart_static>)
target_link_libraries(rayweld_runtime_headers INTERFACE fmt::fmt)
