#include "runtime/cpu.h"

#include <tbb/blocked_range.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

namespace rayweld {

struct Cpu::Arena : tbb::task_arena {
  using task_arena::task_arena;
};

// TBB prints a warning when asked for more threads than cores, and would not start them anyway.
Cpu::Cpu(int threads)
    : threads_(std::min(threads, AvailableCores())), arena_(std::make_unique<Arena>(threads_)) {}

Cpu::~Cpu() = default;

void Cpu::ForRanges(int count, int grain, const std::function<void(int, int)>& body) {
  if (count <= 0) return;
  if (count <= grain || threads_ == 1) {
    body(0, count);
    return;
  }
  arena_->execute([&] {
    // Isolated, so that a thread that waits here takes up no long task of an enclosing loop.
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(tbb::blocked_range<int>(0, count, grain),
                        [&](const auto& range) { body(range.begin(), range.end()); });
    });
  });
}

void Cpu::Execute(const std::function<void()>& work) { arena_->execute(work); }

int AvailableCores() { return tbb::info::default_concurrency(); }

}  // namespace rayweld
