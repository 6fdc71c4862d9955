rayweld_add_layer(video
  SOURCES frame_choice.cc frame_survey.cc keyframes.cc
  USES io
  LIBRARIES TBB::tbb)
