// The state that CudaSift's free functions imply: one engine for each card, and one for the CPU.
#pragma once

#include <fmt/core.h>

#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "processor.h"
#include "rayweld/error.h"
#include "rayweld/sift.h"

namespace cudasift {

struct Engine {
  explicit Engine(const rayweld::ContextOptions& options);

  std::mutex mutex;  ///< Held for a whole call.
  rayweld::Context context;
  std::unique_ptr<Processor> processor;
  rayweld::SiftExtractor extractor{context};
  rayweld::FeatureSet features;
};

/// The calling thread's engine, for its sole use while this lives.
class EngineLock {
 public:
  EngineLock();
  Engine* operator->() const { return &engine_; }

 private:
  Engine& engine_;
  std::scoped_lock<std::mutex> lock_;
};

/// Frees what Processor::Allocate or malloc returned.
void Free(void* memory) noexcept;
void FreeArray(void* array) noexcept;

/// Prints the time of a call if that was asked for, and returns it.
double Report(const char* call, float milliseconds);

template <class... Arguments>
void Require(bool condition, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  if (condition) return;
  throw rayweld::Error(rayweld::ErrorKind::kInvalidArgument,
                       fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace cudasift
