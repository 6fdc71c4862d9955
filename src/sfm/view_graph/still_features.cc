// Each image is a grid of cells. A cell is still if it matches at about the same place in most of
// the images in which anything does. That is also true of a pause and of a slow video, so the other
// cells must be shown to move, and as one rigid thing.
#include "sfm/view_graph/still_features.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "math/lens_kinds.h"
#include "sfm/thresholds.h"

namespace rayweld {
namespace {

class StillCells {
 public:
  StillCells(const MapperContext& mapper, const Capture& capture, const Stillness& rule)
      : mapper_(mapper),
        matched_(mapper.matched),
        capture_(capture),
        rule_(rule),
        pairs_of_(matched_.images()),
        grids_(matched_.images()) {
    std::vector<std::uint8_t> is_still(matched_.pairs.size());
    mapper.cpu().ForRanges(static_cast<int>(is_still.size()), 64, [&](int begin, int end) {
      for (int pair = begin; pair < end; ++pair) is_still[pair] = HasStillMatches(pair) ? 1 : 0;
    });
    for (int pair = 0; pair < std::ssize(is_still); ++pair) {
      if (is_still[pair] == 0) continue;
      pairs_of_[matched_.pairs[pair].first].push_back(pair);
      pairs_of_[matched_.pairs[pair].second].push_back(pair);
    }
    mapper.cpu().ForEach(matched_.images(), [&](int image) { Vote(image); });
    KeepProvenGrids();
  }

  std::optional<MovingMatches> Apply() const {
    MovingMatches moving;
    for (int image = 0; image < matched_.images(); ++image) {
      for (int feature = 0; HasGrid(image) && feature < matched_.counts[image]; ++feature) {
        moving.still_features += IsInStillCell({image, feature}) ? 1 : 0;
      }
    }
    if (moving.still_features == 0) return std::nullopt;
    moving.lists.resize(matched_.pairs.size());
    mapper_.cpu().ForEach(static_cast<int>(moving.lists.size()), [&](int pair) {
      const auto [first, second] = matched_.pairs[pair];
      const bool drops_strays = rule_.is_exact && HasGrid(first) && HasGrid(second);
      for (const Match& match : matched_.MatchesOf(pair)) {
        if (TouchesStillCell(pair, match) || (drops_strays && IsStill(pair, match))) continue;
        moving.lists[pair].push_back(match);
      }
    });
    return moving;
  }

 private:
  struct Grid {
    std::vector<bool> is_still;  ///< For each cell; empty if none is.
    double still_share = 0;      ///< Of the cells that hold features.
  };

  const Camera& CameraOf(int image) const {
    return capture_.cameras[capture_.images[image].camera];
  }

  double SideOf(int image) const {
    const Camera& camera = CameraOf(image);
    return std::max(camera.width, camera.height);
  }

  int CellOf(const Observation& seen) const {
    const Vec2d at = matched_.Pixel(seen) * (rule_.cells / SideOf(seen.view));
    const auto index = [&](double x) {
      return std::clamp(static_cast<int>(x), 0, rule_.cells - 1);
    };
    return index(at[1]) * rule_.cells + index(at[0]);
  }

  /// In longer sides.
  double Shift(int pair, const Match& match) const {
    const auto [first, second] = matched_.pairs[pair];
    const Vec2d from = matched_.Pixel({first, match.first});
    Vec2d shift = from - matched_.Pixel({second, match.second});
    const Camera& camera = CameraOf(first);
    if (!IsPanorama(camera)) return std::sqrt(SquaredNorm(shift)) / SideOf(first);
    shift[0] = std::remainder(shift[0], camera.width);
    return Norm(OnSphere(ToIntrinsics(camera), from, shift)) / SideOf(first) *
           (rule_.is_exact ? 1 : kSidesInPanorama);
  }

  bool IsStill(int pair, const Match& match) const { return Shift(pair, match) < rule_.max_shift; }
  bool HasGrid(int image) const { return !grids_[image].is_still.empty(); }
  bool IsInStillCell(const Observation& seen) const {
    return HasGrid(seen.view) && grids_[seen.view].is_still[CellOf(seen)];
  }
  bool TouchesStillCell(int pair, const Match& match) const {
    const auto [first, second] = matched_.pairs[pair];
    return IsInStillCell({first, match.first}) || IsInStillCell({second, match.second});
  }

  bool HasStillMatches(int pair) const {
    const std::span<const Match> matches = matched_.MatchesOf(pair);
    const std::size_t stride = matches.size() / kStillSamples + 1;
    int still = 0;
    for (std::size_t i = 0; i < matches.size(); i += stride) {
      still += IsStill(pair, matches[i]) ? 1 : 0;
    }
    return still >= kMinStillMatches;
  }

  void Vote(int image) {
    const std::vector<int>& pairs = pairs_of_[image];
    if (std::ssize(pairs) < rule_.min_partners) return;
    std::vector<int> votes(Square<std::size_t>(rule_.cells));
    std::vector<int> last_voter(votes.size(), -1);
    for (const int pair : pairs) {
      const bool is_first = matched_.pairs[pair].first == image;
      for (const Match& match : matched_.MatchesOf(pair)) {
        if (!IsStill(pair, match)) continue;
        const int cell = CellOf({image, is_first ? match.first : match.second});
        votes[cell] += std::exchange(last_voter[cell], pair) == pair ? 0 : 1;
      }
    }
    std::vector<bool> is_held(votes.size());
    for (int feature = 0; feature < matched_.counts[image]; ++feature) {
      is_held[CellOf({image, feature})] = true;
    }
    const double needed = std::max(2.0, kStillVoteShare * static_cast<double>(pairs.size()));
    Grid grid;
    for (const int count : votes) grid.is_still.push_back(count >= needed);
    grid.still_share = static_cast<double>(std::ranges::count(grid.is_still, true)) /
                       static_cast<double>(std::ranges::count(is_held, true));
    if (grid.still_share > 0) grids_[image] = std::move(grid);
  }

  /// The pair in which the image's other cells move most.
  int LiveliestPair(int image) const {
    const auto motion = [&](int pair) {
      double sum = 0;
      for (const Match& match : matched_.MatchesOf(pair)) {
        if (!TouchesStillCell(pair, match)) sum += std::min(Shift(pair, match), kTellingShift);
      }
      return sum;
    };
    std::pair best(-1.0, 0);
    for (const int pair : pairs_of_[image]) best = std::max(best, {motion(pair), pair});
    return best.second;
  }

  /// A sample of the pair's moving matches, as many of those in still cells, and both together.
  std::array<std::vector<Match>, 3> Groups(int pair) const {
    std::array<std::vector<Match>, 2> all;
    for (const Match& match : matched_.MatchesOf(pair)) {
      const bool is_in_cell = TouchesStillCell(pair, match);
      if (is_in_cell ? IsStill(pair, match) : !rule_.is_exact || !IsStill(pair, match)) {
        all[is_in_cell ? 1 : 0].push_back(match);
      }
    }
    std::array<std::vector<Match>, 3> groups;
    for (std::size_t g = 0; g < all.size(); ++g) {
      const std::size_t count = std::min<std::size_t>(all[g].size(), kMotionSamples);
      for (std::size_t i = 0; i < count; ++i)
        groups[g].push_back(all[g][i * all[g].size() / count]);
      groups[2].insert(groups[2].end(), groups[g].begin(), groups[g].end());
    }
    return groups;
  }

  /// A wide lens has no fundamental matrix, so where one is known an essential matrix serves.
  std::vector<TwoViewFit> FitMotions(const DeviceMatches& groups, VerifyOptions options) const {
    const auto is_calibrated = [&](const ImagePair& pair) {
      const Camera& a = CameraOf(pair.first);
      const Camera& b = CameraOf(pair.second);
      return IsPanorama(a) || IsPanorama(b) ||
             (IsWide(a.lens) && a.has_focal_prior && b.has_focal_prior);
    };
    std::vector<TwoViewFit> fits = groups.Verify(options).fits;
    const std::span<const ImagePair> pairs = groups.host().pairs;
    if (std::ranges::none_of(pairs, is_calibrated)) return fits;
    std::vector<Camera> cameras(matched_.images());
    for (int image = 0; image < matched_.images(); ++image) cameras[image] = CameraOf(image);
    options.model = TwoViewModel::kEssential;
    options.cameras = cameras;
    const std::vector<TwoViewFit> essentials = groups.Verify(options).fits;
    for (std::size_t i = 0; i < fits.size(); ++i) {
      if (is_calibrated(pairs[i])) fits[i] = essentials[i];
    }
    return fits;
  }

  void KeepProvenGrids() {
    std::vector<int> images;
    for (int image = 0; image < matched_.images(); ++image) {
      if (HasGrid(image)) images.push_back(image);
    }
    // Only an overlay may be in a few of the images.
    const auto is_widespread = [&](std::size_t count) {
      return static_cast<double>(count) >= kStillImageShare * matched_.images();
    };
    if (!rule_.is_exact && !is_widespread(images.size())) images.clear();

    std::vector<ImagePair> pairs(3 * images.size());
    std::vector<std::vector<Match>> lists(pairs.size());
    mapper_.cpu().ForEach(static_cast<int>(images.size()), [&](std::ptrdiff_t i) {
      const int pair = LiveliestPair(images[i]);
      std::fill_n(pairs.begin() + 3 * i, 3, matched_.pairs[pair]);
      std::ranges::move(Groups(pair), lists.begin() + 3 * i);
    });
    VerifyOptions options{.ransac = mapper_.on_device.ransac()};
    options.ransac.max_error_px *= kMotionErrorShare;
    options.ransac.max_trials = kCalibrationTrials;
    const HostMatches groups = PackMatches(mapper_.cpu(), pairs, lists);
    const std::vector<TwoViewFit> fits =
        FitMotions(DeviceMatches(mapper_.on_device, groups), options);

    std::vector<int> proven;
    for (std::size_t i = 0; i < images.size(); ++i) {
      const int moving = fits[3 * i].inliers;
      const int still = fits[3 * i + 1].inliers;
      const int lost = moving + still - fits[3 * i + 2].inliers;
      const bool differs =
          still >= kMinMovingInliers && lost > kLostInlierShare * std::min(moving, still);
      if (moving >= kMinMovingInliers && (rule_.is_exact || differs)) proven.push_back(images[i]);
    }
    if (is_widespread(proven.size())) return;
    std::vector<Grid> overlays(grids_.size());
    for (const int image : proven) {
      if (rule_.is_exact && grids_[image].still_share < kOverlayShare)
        overlays[image] = grids_[image];
    }
    grids_ = std::move(overlays);
  }

  const MapperContext& mapper_;
  const MatchedFeatures& matched_;
  const Capture& capture_;
  Stillness rule_;
  std::vector<std::vector<int>> pairs_of_;  ///< For each image, its pairs with still matches.
  std::vector<Grid> grids_;
};

}  // namespace

std::optional<MovingMatches> LeaveOutStillFeatures(const MapperContext& mapper,
                                                   const Capture& capture, const Stillness& rule) {
  return StillCells(mapper, capture, rule).Apply();
}

}  // namespace rayweld
