find_package(JPEG REQUIRED GLOBAL)
find_package(PNG REQUIRED GLOBAL)
find_package(EXPAT REQUIRED GLOBAL)
find_library(RAYWELD_EXIF_LIBRARY exif REQUIRED)

rayweld_add_layer(codecs USES image LIBRARIES JPEG::JPEG PNG::PNG EXPAT::EXPAT ${RAYWELD_EXIF_LIBRARY})

rayweld_add_optional_codec(rayweld_codecs HEIC libheif/heif.h heif_init "libheif 1.15 or later")
rayweld_add_optional_codec(rayweld_codecs TIFF tiffio.h TIFFClientOpenExt "libtiff 4.5 or later")
rayweld_add_optional_codec(rayweld_codecs WEBP webp/decode.h WebPDecodeRGBInto libwebp)
