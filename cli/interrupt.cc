#include "interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string_view>

#include "command.h"

namespace rayweld::cli {
namespace {

std::atomic<bool> interrupted = false;
std::atomic<bool> answers_in_json = false;
std::atomic<int> deferrals = 0;

void WriteFromHandler(int descriptor, std::string_view text) {
  [[maybe_unused]] const ssize_t written = write(descriptor, text.data(), text.size());
}

void ExitIfDue() {
  if (!interrupted || deferrals > 0) return;
  WriteFromHandler(STDERR_FILENO, "\nrayweld: interrupted\n");
  if (answers_in_json)
    WriteFromHandler(STDOUT_FILENO, "{\"device\":null,\"error\":\"interrupted\"}\n");
  std::_Exit(static_cast<int>(Status::kInterrupted));
}

}  // namespace

void HandleInterrupts(bool prints_json) {
  answers_in_json = prints_json;
  struct sigaction action{};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int) {
    interrupted = true;
    ExitIfDue();
  };
  sigaction(SIGINT, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // Past `ulimit -f`, a write then fails as on a full disk.
}

DeferInterrupts::DeferInterrupts() { ++deferrals; }

DeferInterrupts::~DeferInterrupts() {
  --deferrals;
  ExitIfDue();
}

void DeferInterruptsUntilExit() { ++deferrals; }

bool Interrupted() { return interrupted; }

}  // namespace rayweld::cli
