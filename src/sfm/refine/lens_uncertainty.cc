#include "sfm/refine/lens_uncertainty.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>

#include "math/rank.h"
#include "sfm/refine/lens_priors.h"

namespace rayweld {
namespace {

constexpr int kPoseUnknowns = 6;
/// With fewer groups of images, each is summed in shares. More would spend their time on the sum.
constexpr int kLeastTasks = 6;

/// The derivative of a pixel by one of a camera's parameters.
Vec2d ByParameter(Lens lens, const Intrinsics<double>& k, const ImageJacobians<double>& image,
                  int parameter) {
  const int cx = Describe(lens).focal_count;
  if (parameter >= cx + 2) return k.InPixels(image.by_distortion[parameter - cx - 2]);
  if (parameter >= cx) return parameter == cx ? Vec2d{1, 0} : Vec2d{0, 1};
  if (cx == 1) return image.image;
  return parameter == 0 ? Vec2d{image.image[0], 0} : Vec2d{0, image.image[1]};
}

/// The normal equations of some images, with the points eliminated. The poses come first.
class ReducedSystem {
 public:
  ReducedSystem(const MapperContext& mapper, const Scene& scene, Calibrate calibrate,
                std::span<const int> images)
      : scene_(scene) {
    int size = 0;
    std::map<std::pair<int, int>, int> unknowns;  // By camera and parameter.
    for (const int image : images) poses_[image] = std::exchange(size, size + kPoseUnknowns);
    for (const int image : images) {
      const auto [entry, is_new] = lenses_.try_emplace(scene.CameraOf(image));
      const Lens lens = scene.capture.cameras[entry->first].lens;
      for (int parameter = 0; is_new && parameter < Describe(lens).parameter_count; ++parameter) {
        if (!IsRefined(mapper.options, scene, calibrate, ParametersOf(lens)[parameter].kind))
          continue;
        const bool is_own = parameter < Describe(lens).focal_count;
        const std::pair key(is_own ? entry->first : scene.OwnerOf(entry->first), parameter);
        const auto [unknown, is_first] = unknowns.try_emplace(key, size);
        size += is_first ? 1 : 0;
        entry->second.push_back({parameter, unknown->second});
      }
    }
    normal_ = Eigen::MatrixXd::Zero(size, size);
  }

  void Add(int point) {
    Mat3d point_normal{};
    std::map<int, Vec3d> coupling;
    for (const Observation& seen : scene_.tracks[point]) {
      if (!poses_.contains(seen.view)) continue;
      const Mat<double, 2, 3> by_point = Differentiate(seen.view, scene_.points[point]);
      point_normal += Transpose(by_point) * by_point;
      for (const auto& [row, a] : columns_) {
        coupling[row] += Transpose(by_point) * a;
        for (const auto& [column, b] : columns_) normal_(row, column) += Dot(a, b);
      }
    }
    point_normal += Identity<double, 3>() * (kDamping * Trace(point_normal));
    if (!FactorCholesky(point_normal)) return;
    std::vector<std::pair<int, Vec3d>> rows;
    rows.reserve(coupling.size());
    for (const auto& [row, w] : coupling) rows.emplace_back(row, SolveLower(point_normal, w));
    for (auto column = rows.begin(); column != rows.end(); ++column) {
      for (auto row = column; row != rows.end(); ++row) {
        normal_(row->first, column->first) -= Dot(row->second, column->second);
      }
    }
  }

  void Add(const ReducedSystem& other) { normal_ += other.normal_; }

  /// The inverse of each parameter's variance, for errors of one pixel.
  std::map<int, LensDeviations> Information() {
    // Damping holds the gauge, and whatever else is free, at a vast variance.
    const Eigen::VectorXd scale = (normal_.diagonal().cwiseAbs().array() + kDamping).rsqrt();
    normal_ = scale.asDiagonal() * normal_ * scale.asDiagonal();
    normal_.diagonal().array() += kDamping;
    const Eigen::LLT<Eigen::MatrixXd> factor(normal_);
    const Eigen::Index first = kPoseUnknowns * std::ssize(poses_);
    const Eigen::Index count = normal_.rows() - first;
    const Eigen::MatrixXd inverse = factor.matrixLLT()
                                        .bottomRightCorner(count, count)
                                        .triangularView<Eigen::Lower>()
                                        .solve(Eigen::MatrixXd::Identity(count, count));
    std::map<int, LensDeviations> information;
    for (const auto& [camera, unknowns] : lenses_) {
      for (const auto [parameter, index] : unknowns) {
        const double variance = inverse.col(index - first).squaredNorm() * Square(scale[index]);
        information[camera][parameter] = factor.info() == Eigen::Success ? 1 / variance : 0;
      }
    }
    return information;
  }

 private:
  static constexpr double kDamping = 1e-10;  // Of the diagonal: well above its rounding errors.

  struct Unknown {
    int parameter;
    int index;
  };

  /// Sets the columns of an observation's Jacobian, and returns those of its point.
  Mat<double, 2, 3> Differentiate(int image, const Vec3d& point) {
    const Rigid3d& pose = scene_.poses[image].value();
    const Intrinsics<double> k = scene_.IntrinsicsOf(image);
    const Vec3d local = pose * point;
    const ImageJacobians<double> jacobians = DifferentiateImage(k, local);
    const Mat<double, 2, 3> by_local =
        OnSphere(k, k.ToPixel(jacobians.image), k.InPixels(jacobians.by_point));
    const Mat<double, 2, 3> by_turn = by_local * Skew(local);
    columns_.clear();
    for (int axis = 0; axis < 3; ++axis) {
      columns_.emplace_back(poses_[image] + axis, Column(by_turn, axis));
      columns_.emplace_back(poses_[image] + 3 + axis, Column(by_local, axis));
    }
    const int camera = scene_.CameraOf(image);
    for (const auto [parameter, index] : lenses_[camera]) {
      columns_.emplace_back(
          index, ByParameter(scene_.capture.cameras[camera].lens, k, jacobians, parameter));
    }
    return by_local * pose.rotation;
  }

  const Scene& scene_;
  std::map<int, int> poses_;                    ///< Each image's first unknown.
  std::map<int, std::vector<Unknown>> lenses_;  ///< By camera.
  Eigen::MatrixXd normal_;                      ///< Its lower triangle.
  std::vector<std::pair<int, Vec2d>> columns_;
};

/// Groups of images that share points, each grown breadth first. A few images that are left over
/// would determine nothing by themselves, so they borrow neighbours from other groups.
std::vector<std::vector<int>> Groups(const Scene& scene, const TracksByImage& points_of) {
  const auto grow = [&](std::vector<int>& group, std::size_t size, const auto& takes) {
    for (std::size_t next = 0; next < group.size() && group.size() < size; ++next) {
      for (const int point : points_of[group[next]]) {
        for (const Observation& seen : scene.tracks[point]) {
          if (group.size() < size && takes(seen.view)) group.push_back(seen.view);
        }
      }
    }
  };
  std::vector<std::vector<int>> groups;
  std::vector<std::uint8_t> is_taken(scene.images());
  const auto is_free = [&](int image) { return std::exchange(is_taken[image], 1) == 0; };
  for (int seed = 0; seed < scene.images(); ++seed) {
    if (points_of[seed].empty() || !is_free(seed)) continue;
    std::vector<int>& group = groups.emplace_back(1, seed);
    grow(group, kCovarianceImages, is_free);
    grow(group, kLeastCovarianceImages,
         [&](int image) { return std::ranges::find(group, image) == group.end(); });
  }
  return groups;
}

}  // namespace

double EstimateNoisePx(const MatchedFeatures& matched, const Scene& scene) {
  std::vector<double> errors;
  for (int point = 0; point < scene.tracks.size();
       point += scene.tracks.size() / kNoiseSamples + 1) {
    // The point has taken up three of its track's degrees of freedom.
    const auto freedoms = static_cast<double>(2 * scene.tracks[point].size());
    for (const Observation& seen : scene.tracks[point]) {
      errors.push_back(Norm(scene.ErrorOf(point, seen.view, matched.Pixel(seen))) *
                       std::sqrt(freedoms / (freedoms - 3)));
    }
  }
  constexpr double kMedianOfRayleigh = 1.1774;
  return errors.empty() ? 0 : Median(errors) / kMedianOfRayleigh;
}

std::vector<LensDeviations> EstimateLensDeviations(const MapperContext& mapper, const Scene& scene,
                                                   Calibrate calibrate) {
  const Scene sample = Sample(mapper.cpu(), scene, kCovarianceTracks);
  const TracksByImage points_of(mapper.cpu(), sample.tracks, sample.images());
  const std::vector<std::vector<int>> groups = Groups(sample, points_of);
  std::vector<std::map<int, LensDeviations>> parts(groups.size());
  const int shares = DivideUp(kLeastTasks, std::max(static_cast<int>(groups.size()), 1));
  mapper.cpu().ForEach(static_cast<int>(groups.size()), [&](int group) {
    const std::vector<int> points = points_of.SeenByAny(groups[group]);
    std::vector systems(shares, ReducedSystem(mapper, sample, calibrate, groups[group]));
    mapper.cpu().ForEach(shares, [&](int share) {
      for (std::size_t i = share; i < points.size(); i += shares) systems[share].Add(points[i]);
    });
    for (int share = 1; share < shares; ++share) systems[0].Add(systems[share]);
    parts[group] = systems[0].Information();
  });
  std::vector<LensDeviations> deviations(scene.capture.cameras.size());
  for (const auto& [camera, information] : std::views::join(parts)) {
    for (int i = 0; i < kMaxLensParameters; ++i) deviations[camera][i] += information[i];
  }
  const double noise = EstimateNoisePx(mapper.matched, scene);
  for (std::size_t camera = 0; camera < deviations.size(); ++camera) {
    const Lens lens = scene.capture.cameras[camera].lens;
    for (int i = 0; i < Describe(lens).parameter_count; ++i) {
      double& value = deviations[camera][i];
      if (!IsRefined(mapper.options, scene, calibrate, ParametersOf(lens)[i].kind)) continue;
      value = value > 0 ? noise / std::sqrt(value) : std::numeric_limits<double>::infinity();
    }
  }
  return deviations;
}

}  // namespace rayweld
