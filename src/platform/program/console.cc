#include "program/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace rayweld::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

bool IsTerminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

void Write(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

Console::Console(Verbosity verbosity)
    : verbosity_(verbosity), draws_bars_(verbosity != Verbosity::kQuiet && IsTerminal()) {}

void Console::Line(Verbosity needed, std::string_view text) {
  if (verbosity_ < needed) return;
  MentionGpu();
  ClearBar();
  std::string line;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    line += code < ' ' || code == 0x7F ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  Write(line + '\n');
}

void Console::MentionGpu() {
  const auto problem = watched_ != nullptr ? watched_->gpu_problem() : std::nullopt;
  if (!problem) return;
  watched_ = nullptr;
  Say("warning: running on the CPU: " + *problem);
}

void Console::Show(const Progress& progress) {
  MentionGpu();
  const auto now = std::chrono::steady_clock::now();
  if (!draws_bars_ || (progress.stage == stage_shown_ && now < next_redraw_)) return;
  if (progress.stage != stage_shown_) stage_began_ = now;
  stage_shown_ = progress.stage;
  next_redraw_ = now + std::chrono::milliseconds(50);
  std::string line = fmt::format("{}{:<16}", kEraseLine, progress.stage);
  if (progress.total > 0) {
    constexpr std::int64_t kCells = 30;
    const auto filled =
        std::clamp<std::int64_t>(kCells * progress.done / progress.total, 0, kCells);
    line += fmt::format(" [{:<{}}] {}/{}", std::string(filled, '#'), kCells, progress.done,
                        progress.total);
    const double seconds = std::chrono::duration<double>(now - stage_began_).count();
    if (seconds > 2 && progress.done > 0 && progress.done < progress.total) {
      const auto left = std::lround(seconds * static_cast<double>(progress.total - progress.done) /
                                    static_cast<double>(progress.done));
      line += fmt::format(", {}:{:02} left", left / 60, left % 60);
    }
  } else if (progress.done > 0) {
    line += fmt::format(" {}", progress.done);
  }
  Write(line);
}

void Console::ClearBar() {
  if (!stage_shown_.empty()) Write(kEraseLine);
  stage_shown_.clear();
}

}  // namespace rayweld::cli
