rayweld_add_layer(retrieval
  SOURCES inverted_file.cc retrieval.cc
  CUDA_SOURCES inverted_file.cu
  USES match)
