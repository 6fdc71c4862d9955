#include "session.h"

#include <charconv>
#include <string_view>

#include "interrupt.h"
#include "rayweld/error.h"

namespace rayweld::cli {
namespace {

ContextOptions ParseDevice(const std::string& name) {
  if (name == "auto") return {.device = Device::kAuto};
  if (name == "cpu") return {.device = Device::kCpu};
  ContextOptions options{.device = Device::kCuda};
  if (name == "cuda") return options;
  constexpr std::string_view kPrefix = "cuda:";
  if (name.starts_with(kPrefix)) {
    const char* last = name.data() + name.size();
    const auto [end, error] =
        std::from_chars(name.data() + kPrefix.size(), last, options.cuda_index);
    if (error == std::errc() && end == last && options.cuda_index >= 0) return options;
  }
  throw Error(ErrorKind::kInvalidArgument,
              "--device is " + name + "; pass auto, cpu, cuda or cuda:N");
}

Verbosity VerbosityOf(const CommonOptions& options) {
  if (options.quiet) return Verbosity::kQuiet;
  return options.verbose ? Verbosity::kVerbose : Verbosity::kNormal;
}

}  // namespace

Session::Session(const CommonOptions& options)
    : options_(options), console_(VerbosityOf(options)) {}

void Session::Start() {
  ContextOptions options = ParseDevice(options_.device);
  options.threads = options_.threads;
  options.startup = Startup::kInBackground;
  options.progress = [this](const Progress& progress) {
    console_.Show(progress);
    return !Interrupted();
  };
  context_.emplace(options);
}

std::optional<std::string> Session::device_name() const {
  try {
    return context_ ? std::optional(context_->device_name()) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

double Session::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
}

}  // namespace rayweld::cli
