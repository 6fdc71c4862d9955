#include <Eigen/Cholesky>
#include <Eigen/Geometry>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "engine.h"
#include "point_set.h"
#include "rayweld/two_view.h"

namespace cudasift {
namespace {

using rayweld::Correspondence;
using Matrix = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;
using CallersMatrix = Eigen::Map<Eigen::Matrix<float, 3, 3, Eigen::RowMajor>>;

constexpr std::size_t kMinEligible = 8;

/// A SiftPoint as far as match_ypos.
struct PointHead {
  float xpos, ypos;
  std::array<float, 4> unused;
  float score, ambiguity;
  int match;
  float match_xpos, match_ypos;
};
static_assert(sizeof(PointHead) == offsetof(SiftPoint, match_error));

template <class Point>
Correspondence Positions(const Point& point) {
  return {.first = {point.xpos, point.ypos}, .second = {point.match_xpos, point.match_ypos}};
}

template <class Point>
std::vector<Correspondence> Eligible(std::span<Point> points, const FitOptions& options) {
  std::vector<Correspondence> eligible;
  for (const Point& point : points) {
    if (point.score > options.min_score && point.ambiguity < options.max_ambiguity) {
      eligible.push_back(Positions(point));
    }
  }
  return eligible;
}

double Error(const Matrix& matrix, const Correspondence& c) {
  const Eigen::Vector3d moved = matrix * Eigen::Vector3d(c.first[0], c.first[1], 1);
  return (moved.hnormalized() - Eigen::Vector2d(c.second[0], c.second[1])).norm();
}

/// Linear least squares with the last entry fixed; nothing if the points do not determine it.
std::optional<Matrix> FitLinearly(std::span<const Correspondence> inliers) {
  using Row = Eigen::Matrix<double, 8, 1>;
  Eigen::Matrix<double, 8, 8> normal = Eigen::Matrix<double, 8, 8>::Zero();
  Row right = Row::Zero();
  for (const Correspondence& c : inliers) {
    const Eigen::Vector3d from(c.first[0], c.first[1], 1);
    for (Eigen::Index axis = 0; axis < 2; ++axis) {
      Row row = Row::Zero();
      row.segment<3>(3 * axis) = from;
      row.tail<2>() = -c.second[axis] * from.head<2>();
      normal.noalias() += row * row.transpose();
      right += c.second[axis] * row;
    }
  }
  // With a unit diagonal, the pivots tell the rank whatever the size of the image.
  const Row scale = normal.diagonal().cwiseSqrt().cwiseInverse();
  if (!scale.allFinite()) return std::nullopt;
  normal = scale.asDiagonal() * normal * scale.asDiagonal();
  const auto factors = normal.ldlt();
  if (factors.vectorD().minCoeff() < 1e-11) return std::nullopt;
  right = factors.solve(Row(scale.cwiseProduct(right)));
  Matrix matrix = Matrix::Ones();
  Eigen::Map<Row>(matrix.data()) = scale.cwiseProduct(right);
  return matrix;
}

}  // namespace

int FitHomography(const PointSet& points, float* matrix, const FitOptions& options) {
  RequireOnDevice(points, "data");
  Require(options.max_error_px > 0, "thresh is {}; pass a positive distance", options.max_error_px);
  CallersMatrix(matrix).setIdentity();
  const EngineLock engine;
  const std::span heads(
      static_cast<PointHead*>(engine->processor->Staging(points.count * sizeof(PointHead))),
      points.count);
  engine->processor->Copy({.from = points.device,
                           .from_pitch = sizeof(SiftPoint),
                           .to = heads.data(),
                           .to_pitch = sizeof(PointHead),
                           .row_bytes = sizeof(PointHead),
                           .rows = heads.size()});
  const std::vector<Correspondence> eligible = Eligible(heads, options);
  if (eligible.size() < kMinEligible) return 0;

  const rayweld::TwoViewFit fit =
      rayweld::FindHomography(engine->context, rayweld::ToDevice(engine->context, eligible),
                              {.max_error_px = options.max_error_px,
                               .confidence = 0.99999F,
                               .max_trials = std::max(options.loops, 1),
                               .min_inliers = 4})
          .fit;
  if (!fit.found()) return 0;
  const Matrix found(fit.matrix.data());
  CallersMatrix{matrix} = found.cast<float>();
  return static_cast<int>(std::ranges::count_if(heads, [&](const PointHead& head) {
    return head.match >= 0 && Error(found, Positions(head)) < options.max_error_px;
  }));
}

int RefitHomography(const PointSet& points, float* matrix, const FitOptions& options) {
  if (points.host == nullptr) return 0;
  const std::span<SiftPoint> all(points.host, std::max(points.count, 0));
  const std::vector<Correspondence> eligible = Eligible(all, options);
  Matrix current = CallersMatrix(matrix).cast<double>();
  for (int loop = 0; loop < options.loops; ++loop) {
    std::vector<Correspondence> inliers;
    std::ranges::copy_if(eligible, std::back_inserter(inliers), [&](const Correspondence& c) {
      return Error(current, c) < options.max_error_px;
    });
    const std::optional<Matrix> refit = FitLinearly(inliers);
    if (!refit || *refit == current) break;
    current = *refit;
  }
  CallersMatrix{matrix} = current.cast<float>();
  int inliers = 0;
  for (SiftPoint& point : all) {
    point.match_error = static_cast<float>(Error(current, Positions(point)));
    inliers += point.match >= 0 && point.match_error < options.max_error_px ? 1 : 0;
  }
  return inliers;
}

}  // namespace cudasift
