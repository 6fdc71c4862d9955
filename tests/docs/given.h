// What the manual's C++ fragments take for granted. Of rayweld's headers it includes none, so a
// fragment that lacks its own #include does not compile.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace rayweld {

class Context;
struct Correspondence;
struct FeatureSet;
struct MatchSet;
template <class Data>
struct BasicImageView;
template <class T>
class Span;

}  // namespace rayweld

namespace given {

extern rayweld::Context& context;

extern const std::uint8_t* const pixels;
extern const int width;
extern const int height;
extern const double focal_px;
extern const std::vector<rayweld::BasicImageView<const void>>& images;
extern const rayweld::FeatureSet& features;
extern const rayweld::MatchSet& matches;
extern const std::vector<rayweld::Correspondence>& correspondences;

extern const std::vector<int> offsets;
extern const std::vector<int> columns;
extern const std::vector<double> entries;
extern const std::vector<double> b;
extern const rayweld::Span<double>& values;

extern void* const my_stream;
extern const bool stop_requested;
bool FillFromCamera(const rayweld::BasicImageView<void>& frame);
void ShowBar(std::string_view stage, std::int64_t done, std::int64_t total);

}  // namespace given
