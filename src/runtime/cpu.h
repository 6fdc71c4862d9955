#pragma once

#include <functional>
#include <memory>

namespace rayweld {

/// The host's threads: the CPU back end, and host work beside the CUDA one.
class Cpu {
 public:
  explicit Cpu(int threads);
  Cpu(const Cpu&) = delete;
  Cpu& operator=(const Cpu&) = delete;
  ~Cpu();

  int threads() const { return threads_; }

  /// Calls `body(begin, end)` on ranges that cover [0, count). No range is split below `grain`
  /// items. The ranges vary from run to run, so no result may depend on them.
  void ForRanges(int count, int grain, const std::function<void(int, int)>& body);

  /// Calls `body(i)` for i in [0, count), where each call is worth a task of its own.
  template <class Body>
  void ForEach(int count, const Body& body) {
    ForRanges(count, 1, [&](int begin, int end) {
      for (int i = begin; i < end; ++i) body(i);
    });
  }

  /// Runs `work` so that the TBB algorithms that it calls use these threads.
  void Execute(const std::function<void()>& work);

 private:
  struct Arena;
  int threads_;
  std::unique_ptr<Arena> arena_;
};

/// The cores that this process may use.
int AvailableCores();

}  // namespace rayweld
