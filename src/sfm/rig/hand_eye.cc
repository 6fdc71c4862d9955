#include "sfm/rig/hand_eye.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "math/factor.h"
#include "math/rank.h"
#include "sfm/rig/frames.h"
#include "sfm/rig/measurement.h"
#include "sfm/rig/thresholds.h"

namespace rayweld {
namespace {

/// In one frame, camera A from the world of the scene, and camera B from that of the other.
struct PosePair {
  Rigid3d a;
  Rigid3d b;
};

/// B's centre in A's axes is `known` plus any combination of the columns of `free`.
struct LeverFamily {
  Vec3d known{};
  Mat3d free{};
};

/// x = scale rotation x_other + shift.
struct WorldFit {
  Mat3d rotation;
  double scale;
  Vec3d shift;
  Vec3d factors;     ///< Of the lever's free columns.
  double deviation;  ///< The largest of theirs.
  double radius;     ///< Of A's path.
};

/// The rotation nearest to a matrix of rank 2 or more, if its second singular value is at least
/// `least`. The cofactors have the same singular vectors and fill in the third, and Newton's
/// iteration then gives the polar factor.
std::optional<Mat3d> RotationOfCorrelation(const Mat3d& correlation, double least) {
  const Mat3d cofactors = Transpose(Adjugate(correlation)) / Norm(correlation);
  if (!(Norm(cofactors) >= least)) return std::nullopt;
  Mat3d x = Normalized(correlation + cofactors);
  constexpr int kIterations = 40;  // Each halves the largest singular value, until all are near 1.
  for (int i = 0; i < kIterations; ++i) x = (x + Transpose(Inverse(x))) / 2.0;
  return Determinant(x) > 0 ? std::optional(x) : std::nullopt;
}

/// B from A. A car turns about one axis only, and the directions of its steps then give a second.
std::optional<Mat3d> RotationFromMotion(std::span<const PosePair> poses) {
  Mat3d turns{};
  Mat3d steps{};
  Vec2d squared_steps{};
  double count = 0;
  for (std::size_t gap = 1; gap < poses.size(); gap *= 2) {
    for (std::size_t i = 0; i + gap < poses.size(); ++i) {
      const Rigid3d a = poses[i + gap].a * Inverse(poses[i].a);
      const Rigid3d b = poses[i + gap].b * Inverse(poses[i].b);
      if (RotationAngle(a.rotation) > kMaxComparedTurn) continue;
      turns += VectorFromRotation(b.rotation) * Transpose(VectorFromRotation(a.rotation));
      steps += b.translation * Transpose(a.translation);
      squared_steps += Vec2d{SquaredNorm(a.translation), SquaredNorm(b.translation)};
      ++count;
    }
  }
  constexpr double kLeast = Square(kMinSecondTurn);
  if (auto rotation = RotationOfCorrelation(turns / count, kLeast)) return rotation;
  return RotationOfCorrelation(
      turns / count +
          steps * (Square(kStepAsTurn) / std::sqrt(squared_steps[0] * squared_steps[1])),
      kLeast);
}

/// In each frame, scale rotation c_B + shift = c_A + R_Aᵀ lever. Taking the means out removes the
/// shift. What is left of the lever shows only as far as the rig has turned.
std::optional<WorldFit> FitWorlds(std::span<const PosePair> poses, const Mat3d& b_from_a,
                                  const LeverFamily& lever) {
  std::vector<Mat3d> rotations;
  for (const auto& [a, b] : poses)
    rotations.push_back(Transpose(b_from_a * a.rotation) * b.rotation);
  WorldFit fit{.rotation = TypicalRotation(rotations)};
  std::vector<double> turns(poses.size());
  std::ranges::transform(rotations, turns.begin(), [&](const Mat3d& each) {
    return RotationAngle(each * Transpose(fit.rotation));
  });
  if (Median(turns) > kMaxJoinTurn) return std::nullopt;

  const auto count = static_cast<double>(poses.size());
  std::vector<std::pair<Mat<double, 3, 4>, Vec3d>> rows;
  Mat<double, 3, 4> mean_row{};
  Vec3d mean_place{};
  for (const auto& [a, b] : poses) {
    const Mat3d swing = Transpose(a.rotation) * lever.free;
    const Vec3d centre = fit.rotation * Centre(b);
    Mat<double, 3, 4> row{};
    for (int i = 0; i < Mat3d::kSize; ++i) row(i / 3, i % 3) = -swing[i];
    for (int i = 0; i < 3; ++i) row(i, 3) = centre[i];
    rows.emplace_back(row, Centre(a) + Transpose(a.rotation) * lever.known);
    mean_row += row / count;
    mean_place += rows.back().second / count;
  }
  Mat<double, 4, 4> normal{};
  Vec<double, 4> solution{};
  for (auto& [row, place] : rows) {
    row -= mean_row;
    place -= mean_place;
    normal += Transpose(row) * row / count;
    solution += Transpose(row) * place / count;
    fit.radius += SquaredNorm(place) / count;
  }
  fit.radius = std::sqrt(fit.radius);
  const auto ridged = [&](double ridge) {
    Mat<double, 4, 4> matrix = normal;
    for (int i = 0; i < 3; ++i) matrix(i, i) += SquaredNorm(Column(lever.free, i)) > 0 ? ridge : 1;
    return matrix;
  };
  if (!SolvePositive(ridged(kLeverRidge / count), solution) || !(solution[3] > 0))
    return std::nullopt;
  double variance = 0;
  for (const auto& [row, place] : rows) variance += SquaredNorm(row * solution - place) / count;
  if (!(std::sqrt(variance) <= kMaxJoinShift * fit.radius)) return std::nullopt;

  constexpr double kRounding = 1e-12;
  for (int i = 0; i < 3; ++i) {
    Vec<double, 4> column = Column(Identity<double, 4>(), i);
    if (SquaredNorm(Column(lever.free, i)) == 0 || !SolvePositive(ridged(kRounding), column))
      continue;
    fit.deviation = std::max(fit.deviation, std::sqrt(variance / 3 * column[i] /
                                                      std::min<double>(count, kIndependentFrames)));
  }
  fit.scale = solution[3];
  fit.factors = {solution[0], solution[1], solution[2]};
  fit.shift = mean_place - mean_row * solution;
  return fit;
}

/// With a pose that is given in metres, where the scene's unit is not yet known.
std::optional<WorldFit> FitBaseline(std::span<const PosePair> poses, const Rigid3d& b_from_a,
                                    JoinDoubts& doubts) {
  const Vec3d direction = Normalized(Centre(b_from_a));
  const auto fit =
      FitWorlds(poses, b_from_a.rotation, {.free = FromColumns(direction, Vec3d{}, Vec3d{})});
  if (!fit) return std::nullopt;
  const double length = fit->factors[0];
  if (fit->deviation < kOpenScaleDeviation * -length)
    return std::nullopt;  // It points the other way.
  if (fit->deviation < kOpenScaleDeviation * length) {
    doubts.scale_deviation = fit->deviation / length;
    return fit;
  }
  doubts.scale_deviation = 1;
  return FitWorlds(poses, b_from_a.rotation,
                   {.known = direction * (kOpenLeverShare * fit->radius)});
}

std::optional<WorldFit> FitByWhatIsKnown(std::span<const PosePair> poses, int a, int b,
                                         const Scene& scene, JoinDoubts& doubts) {
  const MeasuredMounts measured = MeasureMounts(scene);
  if (measured.contains(a) && measured.contains(b)) {
    const Rigid3d b_from_a =
        measured.at(b).camera_from_anchor * Inverse(measured.at(a).camera_from_anchor);
    return FitWorlds(poses, b_from_a.rotation, {.known = Centre(b_from_a)});
  }
  const std::optional<RigScale> scale = MeasureScale(scene.capture, measured);
  if (const auto given = GivenMounts(scene.capture); given.contains(a) && given.contains(b)) {
    const Rigid3d b_from_a = ToRigid(given.at(b)) * Inverse(ToRigid(given.at(a)));
    const auto fit =
        scale || Norm(b_from_a.translation) == 0
            ? FitWorlds(poses, b_from_a.rotation,
                        {.known = Centre(b_from_a) * (scale ? scale->units_per_metre : 0)})
            : FitBaseline(poses, b_from_a, doubts);
    if (fit) return fit;
  }
  const std::optional<Mat3d> rotation = RotationFromMotion(poses);
  const auto fit =
      rotation ? FitWorlds(poses, *rotation, {.free = Identity<double, 3>()}) : std::nullopt;
  if (!fit) return std::nullopt;
  if (fit->deviation > kOpenLeverShare * fit->radius) doubts.loose_cameras.push_back(b);
  if (!scale) doubts.scale_deviation = fit->deviation / Norm(fit->factors);
  return fit;
}

void Absorb(const Scene& other, const WorldFit& fit, Scene& scene) {
  const auto moved = [&](const Vec3d& point) {
    return fit.scale * (fit.rotation * point) + fit.shift;
  };
  std::set<int> known;
  for (int image = 0; image < scene.images(); ++image) {
    if (scene.poses[image]) known.insert(scene.CameraOf(image));
  }
  for (int image = 0; image < scene.images(); ++image) {
    const auto& pose = other.poses[image];
    if (!pose) continue;
    const Mat3d rotation = pose->rotation * Transpose(fit.rotation);
    scene.poses[image] = Rigid3d{rotation, -(rotation * moved(Centre(*pose)))};
    if (const int camera = scene.CameraOf(image); known.insert(camera).second) {
      scene.capture.cameras[camera] = other.capture.cameras[camera];
      scene.first_guess[camera] = other.first_guess[camera];
    }
  }
  scene.holds_tangential |= other.holds_tangential;
  for (int point = 0; point < other.tracks.size(); ++point) {
    scene.points.push_back(moved(other.points[point]));
    scene.tracks.Add(other.tracks[point]);
  }
}

}  // namespace

bool JoinByFrames(const Scene& other, Scene& scene, JoinDoubts& doubts) {
  std::map<std::pair<int, int>, std::vector<PosePair>> by_cameras;
  for (const std::vector<int>& images : ImagesOfFrames(scene.capture)) {
    for (const int a : images) {
      for (const int b : images) {
        const auto& first = scene.poses[a];
        const auto& second = other.poses[b];
        if (first && second)
          by_cameras[{scene.CameraOf(a), scene.CameraOf(b)}].push_back({*first, *second});
      }
    }
  }
  const auto best =
      std::ranges::max_element(by_cameras, {}, [](const auto& each) { return each.second.size(); });
  if (best == by_cameras.end() || std::ssize(best->second) < kMinJoiningFrames) return false;
  JoinDoubts changed = doubts;
  const auto fit =
      FitByWhatIsKnown(best->second, best->first.first, best->first.second, scene, changed);
  if (!fit) return false;
  doubts = changed;
  Absorb(other, *fit, scene);
  return true;
}

}  // namespace rayweld
