find_package(JPEG REQUIRED GLOBAL)
find_package(PNG REQUIRED GLOBAL)
find_package(FastFloat REQUIRED GLOBAL)
find_library(RAYWELD_EXIF_LIBRARY exif REQUIRED)

rayweld_add_layer(io
  SOURCES child_process.cc colmap_binary.cc colmap_records.cc colmap_text.cc exif.cc feature_io.cc files.cc image_io.cc jpeg.cc
          list_photos.cc model_io.cc png.cc pnm.cc upright.cc video.cc
  USES image
  LIBRARIES JPEG::JPEG PNG::PNG FastFloat::fast_float ${RAYWELD_EXIF_LIBRARY})
