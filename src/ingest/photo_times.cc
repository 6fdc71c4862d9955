#include "ingest/photo_times.h"

#include <charconv>
#include <cmath>
#include <filesystem>
#include <optional>

namespace rayweld {
namespace {

std::optional<double> TimeInName(const std::string& name) {
  const std::string stem = std::filesystem::path(name).stem();
  double value = 0;
  const char* end = stem.data() + stem.size();
  if (stem.empty() || stem.find_first_not_of("0123456789.") != std::string::npos ||
      std::from_chars(stem.data(), end, value).ptr != end)
    return std::nullopt;
  if (stem.find('.') != std::string::npos) return value;
  // Seconds since 1970 have ten digits, and each finer unit three more. A counter starts with 0.
  constexpr std::size_t kDigits = 10;
  if (stem.size() < kDigits || (stem.size() - kDigits) % 3 != 0 || stem.front() == '0')
    return std::nullopt;
  return value / std::pow(10.0, stem.size() - kDigits);
}

}  // namespace

void TakeTimesFromNames(const std::map<std::string, double>& known_s, std::span<PhotoNote> photos) {
  for (PhotoNote& photo : photos) {
    const auto known = known_s.find(photo.name);
    const auto time = known != known_s.end() ? known->second : TimeInName(photo.name);
    if (time) photo.metadata.taken_s = time;
  }
}

}  // namespace rayweld
