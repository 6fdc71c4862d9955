#pragma once

namespace rayweld::cli {

/// Makes SIGINT end the process at once with status 130.
void HandleInterrupts(bool prints_json);

/// While one lives, SIGINT only sets Interrupted(), so that no output is left half written.
class DeferInterrupts {
 public:
  DeferInterrupts();
  DeferInterrupts(const DeferInterrupts&) = delete;
  DeferInterrupts& operator=(const DeferInterrupts&) = delete;
  ~DeferInterrupts();
};

/// The same for good. A command with staged files must unwind, so that they are removed.
void DeferInterruptsUntilExit();

bool Interrupted();

}  // namespace rayweld::cli
