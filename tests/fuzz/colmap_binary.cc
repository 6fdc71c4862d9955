#include "fuzz/colmap_model.h"

namespace rayweld::fuzz {

void ColmapBinary(std::string_view bytes) {
  ReadColmapModel(bytes, colmap::DecodeBinary, colmap::DecodeRigsBinary);
}

}  // namespace rayweld::fuzz
