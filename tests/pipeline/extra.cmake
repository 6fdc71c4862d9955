set_source_files_properties(pipeline/stored_blocks_test.cc PROPERTIES
  COMPILE_DEFINITIONS RAYWELD_STORED="${CMAKE_CURRENT_SOURCE_DIR}/stored")
