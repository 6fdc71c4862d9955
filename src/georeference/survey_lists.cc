#include "georeference/survey_lists.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "platform/input_file.h"
#include "platform/plain_text.h"

namespace rayweld {
namespace {

constexpr std::string_view kSpaces = " \t\r";
constexpr std::size_t kMostLineBytes = 16'384;
constexpr std::size_t kMostControlPoints = 2000;

std::string_view Stripped(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  text = text.substr(0, text.find_last_not_of(kSpaces) + 1);
  const bool is_quoted =
      text.size() > 1 && text.starts_with('"') && text.find('"', 1) == text.size() - 1;
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

/// Finds a photo by its name within its folder. Failing that, by its file's name alone, in either
/// case and with or without its extension, if only one photo has it.
class PhotoIndex {
 public:
  explicit PhotoIndex(std::span<const std::string> names) {
    for (const std::string& name : names) {
      exact_.insert(name);
      const std::string file = FileOf(name);
      for (const std::string& key : std::set{file, file.substr(0, file.rfind('.'))}) {
        if (const auto [entry, is_new] = loose_.try_emplace(key, name); !is_new)
          entry->second.reset();
      }
    }
  }

  std::optional<std::string> Find(std::string_view word) const {
    std::string path(word);
    std::ranges::replace(path, '\\', '/');
    if (exact_.contains(path)) return path;
    const auto found = loose_.find(FileOf(path));
    if (found == loose_.end()) return std::nullopt;
    if (!found->second) {
      Refuse("several photos are named {}; write its path within the folder", Shown(word));
    }
    return found->second;
  }

 private:
  static std::string FileOf(const std::string& path) {
    std::string file = path.substr(path.rfind('/') + 1);
    for (char& letter : file) {
      if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    }
    return file;
  }

  std::set<std::string> exact_;
  std::map<std::string, std::optional<std::string>> loose_;
};

/// What is left of a line.
class ListLine {
 public:
  explicit ListLine(std::string_view text) : rest_(text) {}

  bool is_done() const { return rest_.find_first_not_of(kSpaces) == std::string_view::npos; }

  std::string_view Word() {
    const std::size_t start = std::min(rest_.find_first_not_of(kSpaces), rest_.size());
    const std::size_t close =
        rest_.substr(start).starts_with('"') ? rest_.find('"', start + 1) : start;
    return Take(rest_.find_first_of(kSpaces, close));
  }

  /// Between tabs it may hold blanks.
  std::string_view Label() { return rest_.starts_with('\t') ? Take(rest_.find('\t', 1)) : Word(); }

  /// NaN stands for one that is not known.
  static std::optional<double> ToNumber(std::string_view word) {
    constexpr double kMost = 1e12;
    if (word.starts_with('+')) word.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc() || end != word.data() + word.size() || std::abs(value) > kMost)
      return std::nullopt;
    return value;
  }

  double Number(std::string_view what, bool may_be_unknown = false) {
    const std::string_view word = Word();
    if (word.empty()) Refuse("{} is missing", what);
    const std::optional<double> value = ToNumber(word);
    if (!value || (std::isnan(*value) && !may_be_unknown)) {
      Refuse("{} is \"{}\", and not a number with a decimal point", what, Shown(word));
    }
    return *value;
  }

  /// A name may hold blanks, so words are added to it until it is a photo's. If it never is, only
  /// one word is taken, and given to `unknown`.
  std::optional<std::string> Photo(const PhotoIndex& photos, std::set<std::string>& unknown) {
    constexpr int kMostWords = 12;
    if (is_done()) Refuse("the photo's name is missing");
    ListLine ahead = *this;
    for (int words = 0; words < kMostWords && !ahead.is_done(); ++words) {
      ahead.Word();
      if (auto name = photos.Find(Stripped(rest_.substr(0, rest_.size() - ahead.rest_.size())))) {
        *this = ahead;
        return name;
      }
    }
    unknown.emplace(Word());
    return std::nullopt;
  }

 private:
  std::string_view Take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return Stripped(taken);
  }

  std::string_view rest_;
};

/// Returns the first line, and hands each later one to `use`.
template <class Use>
std::string ReadLines(std::string_view text, std::string_view layout, const Use& use) {
  std::string header;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = Stripped(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (line.empty() || line.starts_with('#')) continue;
    try {
      if (line.size() > kMostLineBytes) Refuse("it is over {} bytes long", kMostLineBytes);
      if (header.empty()) {
        header = line;
      } else {
        use(ListLine(line));
      }
    } catch (const Error& error) {
      Refuse(
          "line {}: {}; after the coordinate system, each line is \"{}\", with blanks or tabs "
          "between",
          number, error.what(), layout);
    }
  }
  return header;
}

template <class Entry>
void NoteUnknownPhotos(const std::set<std::string>& unknown, std::span<const std::string> names,
                       SurveyList<Entry>& list) {
  if (list.entries.empty() && unknown.empty()) {
    Refuse("the file lists nothing; write the coordinate system, and then a line for each entry");
  }
  if (list.entries.empty()) {
    Refuse("it names {}, and none of the photos; write their names, such as {}",
           Shown(*unknown.begin()), names.empty() ? "" : names.front());
  }
  if (unknown.empty()) return;
  list.notices.push_back(fmt::format("{} of the photos that it names are not there, such as {}",
                                     unknown.size(), Shown(*unknown.begin())));
}

}  // namespace

// Lines are one point if they agree in its name and its coordinates. So a slip in one line makes a
// point of its own, which is then found to be wrong.
SurveyList<ControlPoint> ParseControlList(std::string_view text,
                                          std::span<const std::string> names) {
  const PhotoIndex photos(names);
  SurveyList<ControlPoint> list;
  std::set<std::string> unknown;
  std::map<std::tuple<std::string, std::array<double, 3>>, std::size_t> indices;
  std::map<std::string, int> uses;
  std::set<std::pair<std::size_t, std::string>> marked;
  std::optional<std::string> repeated;
  list.crs = ReadLines(text, "X Y Z column row photo [name]", [&](ListLine line) {
    ControlPoint point{.position = {line.Number("X"), line.Number("Y"), line.Number("Z", true)}};
    const Vec2d pixel{line.Number("the column"), line.Number("the row")};
    const std::optional<std::string> image = line.Photo(photos, unknown);
    if (!image) return;
    point.name = line.Label();
    point.is_check = point.name.starts_with("CHK-");
    point.has_height = !std::isnan(point.position[2]);
    if (!point.has_height) point.position[2] = 0;
    const auto [entry, is_new] =
        indices.try_emplace({point.name, point.position.entries}, list.entries.size());
    if (is_new) {
      if (list.entries.size() == kMostControlPoints)
        Refuse("there are over {} points", kMostControlPoints);
      if (point.name.empty()) point.name = fmt::format("point {}", list.entries.size() + 1);
      if (const int use = ++uses[point.name]; use > 1) point.name += fmt::format(" ({})", use);
      list.entries.push_back(std::move(point));
    }
    ControlPoint& known = list.entries[entry->second];
    if (marked.emplace(entry->second, *image).second) {
      known.marks.push_back({*image, pixel});
    } else if (!repeated) {
      repeated = fmt::format("{} has two marks in {}, and only the first of such counts",
                             known.name, *image);
    }
  });
  NoteUnknownPhotos(unknown, names, list);
  if (repeated) list.notices.push_back(*repeated);
  return list;
}

// The three angles are passed over: OpenDroneMap does not place photos by them either, and has its
// users write zeros for them.
SurveyList<ListedPosition> ParsePositionList(std::string_view text,
                                             std::span<const std::string> names) {
  const PhotoIndex photos(names);
  SurveyList<ListedPosition> list;
  std::set<std::string> unknown;
  std::set<std::string> listed;
  list.crs = ReadLines(text, "photo X Y [Z [yaw pitch roll [horizontal and vertical accuracy]]]",
                       [&](ListLine line) {
                         const std::optional<std::string> image = line.Photo(photos, unknown);
                         if (!image) return;
                         if (!listed.insert(*image).second)
                           Refuse("{} has a position already", *image);
                         ListedPosition entry{*image, {line.Number("X"), line.Number("Y"), NAN}};
                         if (!line.is_done()) entry.position[2] = line.Number("Z", true);
                         entry.has_height = !std::isnan(entry.position[2]);
                         if (!entry.has_height) entry.position[2] = 0;
                         std::vector<double> rest;  // Any words after them are labels.
                         while (const auto number = ListLine::ToNumber(line.Word()))
                           rest.push_back(*number);
                         if (rest.size() > 3 && rest[3] > 0) entry.horizontal_accuracy_m = rest[3];
                         if (rest.size() > 4 && rest[4] > 0) entry.vertical_accuracy_m = rest[4];
                         list.entries.push_back(std::move(entry));
                       });
  NoteUnknownPhotos(unknown, names, list);
  return list;
}

}  // namespace rayweld
