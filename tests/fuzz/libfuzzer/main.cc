// The build defines RAYWELD_FUZZ_TARGET as one of the functions in targets.h.
#include <cstdint>

#include "fuzz/targets.h"
#include "rayweld/error.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  rayweld::fuzz::RAYWELD_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
} catch (const rayweld::Error&) {
  return 0;
}
