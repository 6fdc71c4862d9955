// The frame of rayweld-bench. A file adds its cases with
//
//   void AddCases() { AddCase("gpu/name", Device::kCuda, [](Run& run) { ... }); }
//   const Cases kCases(AddCases);
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "rayweld/context.h"

struct CUstream_st;

namespace rayweld::bench {

/// Thrown by a case that cannot run here.
struct Skip : std::runtime_error {
  using runtime_error::runtime_error;
};

/// One run of one case, with a context of its own.
class Run {
 public:
  explicit Run(Device device);

  Context& context() { return context_; }
  /// The context's stream, for a peer to queue its work on; null on the CPU.
  CUstream_st* stream() const { return stream_.get(); }

  /// Records the median wall time of `call(i)` and the wait for the context, after a warm-up.
  /// Returns every time in seconds, sorted.
  std::vector<double> TimeOnHost(const std::function<void(int)>& call, int samples = 21);
  /// Records the median time for each call, by events around batches of back-to-back calls.
  void TimeOnGpu(const std::function<void(int)>& call);

  double seconds = 0;
  std::map<std::string, double> counters;

 private:
  std::shared_ptr<CUstream_st> stream_;
  Context context_;
};

void AddCase(const std::string& name, Device device, const std::function<void(Run&)>& body);

/// Holds a file's calls to AddCase until main runs.
struct Cases {
  template <class Lambda>
  explicit Cases(Lambda add) noexcept {
    Keep(add);
  }

 private:
  static void Keep(void (*add)());
};

/// A path under $RAYWELD_DATA. Skips the case if it is not there.
std::filesystem::path DataPath(const std::filesystem::path& relative);

/// CUDA builds only.
std::shared_ptr<CUstream_st> CreateStream();
std::shared_ptr<std::uint8_t> AllocatePinned(std::size_t bytes);
double SecondsOnStream(CUstream_st* stream, const std::function<void()>& work);
/// Throws unless `status`, a cudaError_t or the like, is 0.
void Check(int status);

}  // namespace rayweld::bench
