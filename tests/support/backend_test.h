#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "rayweld/context.h"
#include "rayweld/error.h"

namespace rayweld {

/// A fixture whose tests run once on each back end. Without a GPU the CUDA ones are skipped, or
/// fail if RAYWELD_REQUIRE_CUDA is set. RAYWELD_TEST_SIMD=SSE4 and RAYWELD_TEST_PORTABLE=1 choose
/// the code for older processors and cards.
class BackendTest : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override;
  Context& context() { return context_; }

 private:
  Context context_{{.device = Device::kCpu}};
};

std::string BackendName(const testing::TestParamInfo<Device>& info);

/// Matches a callable that throws an Error whose message holds `text`.
inline auto ThrowsError(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

}  // namespace rayweld

#define RAYWELD_ON_EVERY_BACKEND(Suite) \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values(Device::kCpu, Device::kCuda), BackendName)
