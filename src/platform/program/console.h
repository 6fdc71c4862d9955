// Everything for people to read goes to standard error, through a Console.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "rayweld/context.h"

namespace rayweld::cli {

enum class Verbosity : std::uint8_t { kQuiet, kNormal, kVerbose };

class Console {
 public:
  explicit Console(Verbosity verbosity);

  /// Each prints one line, with control characters escaped.
  void Complain(std::string_view text) { Line(Verbosity::kQuiet, text); }
  void Say(std::string_view text) { Line(Verbosity::kNormal, text); }
  void Detail(std::string_view text) { Line(Verbosity::kVerbose, text); }

  /// If this context takes the CPU beside a GPU, the reason is said once: before the first line or
  /// progress after its device has started, or when MentionGpu is called. Nothing waits for it.
  void Watch(const Context& context) { watched_ = &context; }
  void MentionGpu();

  /// Draws a bar, on a terminal only.
  void Show(const Progress& progress);
  void ClearBar();

 private:
  void Line(Verbosity needed, std::string_view text);

  Verbosity verbosity_;
  bool draws_bars_;
  const Context* watched_ = nullptr;
  std::string stage_shown_;
  std::chrono::steady_clock::time_point stage_began_;
  std::chrono::steady_clock::time_point next_redraw_;
};

}  // namespace rayweld::cli
