#include "pipeline/pairs.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <string_view>

#include "io/files.h"
#include "rayweld/retrieval.h"

namespace rayweld {
namespace {

constexpr std::string_view kBlanks = " \t";

std::string_view Trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// Also finds a name that is quoted, starts with "./" or has Windows's separators.
std::optional<int> IndexOf(std::span<const std::string> names, std::string_view word) {
  std::string plain(word);
  if (word.size() > 2 && word.starts_with('"') && word.ends_with('"')) {
    plain = word.substr(1, word.size() - 2);
  }
  std::ranges::replace(plain, '\\', '/');
  if (plain.starts_with("./")) plain.erase(0, 2);
  for (const std::string_view name : {word, std::string_view(plain)}) {
    const auto found = std::ranges::lower_bound(names, name);
    if (found != names.end() && *found == name) return static_cast<int>(found - names.begin());
  }
  return std::nullopt;
}

/// Names may hold blanks, so the line is split at the first blank that leaves two known ones.
std::optional<ImagePair> ParsePair(std::span<const std::string> names, std::string_view line) {
  for (std::size_t at = line.find_first_of(kBlanks); at != std::string_view::npos;
       at = line.find_first_of(kBlanks, at + 1)) {
    const auto first = IndexOf(names, line.substr(0, at));
    const auto second = IndexOf(names, Trimmed(line.substr(at)));
    if (first && second) return ImagePair{*first, *second};
  }
  return std::nullopt;
}

std::vector<ImagePair> ParsePairs(std::span<const std::string> names, std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    Refuse("this list of pairs is in UTF-16; save it as UTF-8");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<ImagePair> pairs;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = Trimmed(text.substr(0, end));
    const std::size_t break_bytes = text.substr(end).starts_with("\r\n") ? 2 : 1;
    text.remove_prefix(std::min(end + break_bytes, text.size()));
    if (const auto pair = ParsePair(names, line)) {
      if (pair->first != pair->second) pairs.push_back(*pair);
    } else if (!line.empty() && !line.starts_with('#')) {
      Refuse(
          "line {} is \"{}\", which is not the names of two of the photos; write them as paths "
          "within their folder, such as {}",
          number, line.substr(0, 200), names.front());
    }
  }
  if (pairs.empty()) Refuse("the file lists no pairs; write the names of two photos on each line");
  return pairs;
}

/// Pairs each photo with those so many places after it, where frame9 comes before frame10.
void AddSuccessors(std::span<const PhotoNote> photos, std::initializer_list<int> gaps,
                   std::vector<ImagePair>& pairs) {
  std::vector<int> order(photos.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](int a, int b) {
    return strverscmp(photos[a].name.c_str(), photos[b].name.c_str()) < 0;
  });
  for (const int gap : gaps) {
    for (int i = 0; i + gap < std::ssize(order); ++i) pairs.push_back({order[i], order[i + gap]});
  }
}

}  // namespace

PairChooser::PairChooser(const PhotoOptions& options, std::span<const std::string> names)
    : names_(names) {
  if (const auto* file = std::get_if<std::filesystem::path>(&options.pairs)) {
    listed_ =
        ParseFile(*file, [&](const InputFile& text) { return ParsePairs(names, text.All()); });
  } else {
    pairing_ = std::get<Pairing>(options.pairs);
  }
}

std::vector<ImagePair> PairChooser::Choose(Context& context, std::span<const PhotoNote> photos,
                                           const FeatureSet& features) const {
  constexpr int kMaxExhaustive = 100;
  const auto count = static_cast<int>(photos.size());
  if (pairing_ == Pairing::kExhaustive || (pairing_ == Pairing::kAuto && count <= kMaxExhaustive)) {
    return ExhaustivePairs(count);
  }
  std::vector<ImagePair> pairs;
  if (pairing_ == Pairing::kAuto) {
    pairs = RetrievePairs(context, features, {.successors = 0});
    AddSuccessors(photos, {1, 2, 3}, pairs);
  } else if (pairing_ == Pairing::kSequential) {
    AddSuccessors(photos, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 16, 32, 64}, pairs);
  } else {
    std::vector<std::optional<int>> photo_of(names_.size());
    for (int i = 0; i < count; ++i) photo_of[IndexOf(names_, photos[i].name).value()] = i;
    for (const auto [first, second] : listed_) {
      if (photo_of[first] && photo_of[second])
        pairs.push_back({*photo_of[first], *photo_of[second]});
    }
  }
  for (auto& [first, second] : pairs) {
    if (first > second) std::swap(first, second);
  }
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
  return pairs;
}

}  // namespace rayweld
