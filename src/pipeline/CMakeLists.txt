rayweld_add_layer(pipeline
  SOURCES photo_features.cc photo_notes.cc photos.cc
  CUDA_SOURCES finish_keypoints.cu
  USES sfm io sift retrieval image
  LIBRARIES TBB::tbb)
