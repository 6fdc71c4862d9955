// Neither to_chars nor from_chars looks at the locale.
#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "io/colmap_records.h"
#include "io/colmap_rigs.h"

namespace rayweld::colmap {
namespace {

constexpr std::string_view kBlanks = " \t\r";

constexpr std::array<std::string_view, 3> kHeadings{
    "# CAMERA_ID MODEL WIDTH HEIGHT PARAMS...\n",
    "# IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME\n# then, for each feature: X Y POINT3D_ID\n",
    "# POINT3D_ID X Y Z R G B ERROR, then for each observation: IMAGE_ID FEATURE_INDEX\n"};

struct TextWriter {
  /// The shortest digits that read back as the same number.
  template <class T>
  void Number(T value) {
    std::array<char, 32> digits{};
    Word({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr});
  }
  static void Count(std::uint64_t /*count*/) {}
  void LensName(Lens lens) { Word(Describe(lens).name); }
  void Sensor(SensorKind kind) { Word(kSensorNames.at(kind.index)); }
  void Name(const std::string& name) {
    Require(name.find_first_of("\r\n") == std::string::npos,
            "the name \"{}\" holds a line break; rename it, or write a binary model", name);
    Word(name);
    EndLine();
  }
  void EndLine() { bytes.push_back('\n'); }
  void Word(std::string_view word) {
    if (!bytes.empty() && bytes.back() != '\n') bytes.push_back(' ');
    bytes.append(word);
  }

  std::string bytes;
};

class TextReader {
 public:
  explicit TextReader(std::string_view bytes) : rest_(bytes) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
  }

  template <class T>
  void Number(T& value) {
    const std::string_view word = Word();
    const char* last = word.data() + word.size();
    const auto [end, error] = [&] {
      if constexpr (std::is_floating_point_v<T>) {
        return fast_float::from_chars(word.data(), last, value);
      } else {
        return std::from_chars(word.data(), last, value);
      }
    }();
    if (error != std::errc() || end != last) {
      Refuse("\"{}\" is not a number that fits here; mend it", word.substr(0, 40));
    }
  }

  Lens LensName() {
    const std::string_view name = Word();
    if (const auto lens = LensNamed(name)) return *lens;
    RefuseLens(name.substr(0, 40));
  }

  SensorKind Sensor() {
    const std::string_view name = Word();
    const auto* found = std::ranges::find(kSensorNames, name);
    if (found == kSensorNames.end()) RefuseSensor(name.substr(0, 40));
    return {static_cast<std::uint32_t>(found - kSensorNames.begin())};
  }

  /// The rest of the line, spaces included. The next line, even an empty one, lists the features.
  std::string_view Name() {
    const std::string_view name = line_;
    if (name.empty()) Refuse("the image has no name; add one");
    NextLine();
    return name;
  }

  void SkipPointId() { Word(); }

  template <class Read>
  void ForEachItem(const Read& read) {
    while (!line_.empty()) read();
  }

  template <class Read>
  void ForEachRecord(const Read& read) {
    try {
      while (!rest_.empty()) {
        NextLine();
        if (line_.empty() || line_.starts_with('#')) continue;
        read();
        if (!line_.empty()) Refuse("the line has too many fields; mend it");
      }
    } catch (const Error& error) {
      Refuse("line {}: {}", line_number_, error.what());
    }
  }

 private:
  static std::string_view TakeUpTo(std::string_view& text, std::string_view separators) {
    const std::string_view taken = text.substr(0, text.find_first_of(separators));
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return taken;
  }

  void SkipBlanks() {
    line_.remove_prefix(std::min(line_.find_first_not_of(kBlanks), line_.size()));
  }

  void NextLine() {
    line_ = TakeUpTo(rest_, "\n");
    line_ = line_.substr(0, line_.find_last_not_of(kBlanks) + 1);
    SkipBlanks();
    ++line_number_;
  }

  std::string_view Word() {
    if (line_.empty()) Refuse("the line has too few fields; mend it, or export the model again");
    const std::string_view word = TakeUpTo(line_, kBlanks);
    SkipBlanks();
    return word;
  }

  std::string_view rest_;
  std::string_view line_;
  std::int64_t line_number_ = 0;
};

}  // namespace

std::string EncodeText(Table table, const Model& model, const PointIds& point_ids) {
  TextWriter writer{.bytes = std::string(kHeadings.at(static_cast<int>(table)))};
  WriteTable(writer, table, model, point_ids);
  return std::move(writer.bytes);
}

void DecodeText(Table table, std::string_view bytes, Model& model) {
  TextReader reader(bytes);
  ReadTable(reader, table, model);
}

std::string EncodeRigsText(const RigRecords& records) {
  TextWriter writer;
  WriteRigRecords(writer, records);
  return std::move(writer.bytes);
}

RigRecords DecodeRigsText(RigTable table, std::string_view bytes) {
  TextReader reader(bytes);
  return ReadRigRecords(reader, table);
}

}  // namespace rayweld::colmap
