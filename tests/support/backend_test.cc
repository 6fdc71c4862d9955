#include "support/backend_test.h"

#include <cstdlib>

namespace rayweld {

void BackendTest::SetUp() {
  try {
    context_ = Context({.device = GetParam()});
  } catch (const Error& error) {
    if (std::getenv("RAYWELD_REQUIRE_CUDA") != nullptr) FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
}

std::string BackendName(const testing::TestParamInfo<Device>& info) {
  return info.param == Device::kCuda ? "cuda" : "cpu";
}

}  // namespace rayweld
