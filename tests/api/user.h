// Every line of these tests stands for users' code, so a change to the library must leave it as it
// is. Options are spelled out in full, because designated initialisers also depend on their order.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <utility>

#include "rayweld/context.h"
#include "rayweld/error.h"
#include "support/files.h"

namespace user {

class Api : public testing::Test {
 protected:
  rayweld::Context& context() { return context_; }
  const rayweld::ScratchFolder& folder() const { return folder_; }

 private:
  rayweld::Context context_{{.device = rayweld::Device::kCpu}};
  rayweld::ScratchFolder folder_;
};

template <class Call>
std::optional<rayweld::ErrorKind> KindThrownBy(const Call& call) {
  try {
    call();
  } catch (const rayweld::Error& error) {
    return error.kind();
  }
  return std::nullopt;
}

/// Passes an object through its move constructor and its move assignment.
template <class T>
T Moved(T object) {
  T other(std::move(object));
  object = std::move(other);
  return object;
}

}  // namespace user
