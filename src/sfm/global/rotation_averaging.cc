#include "sfm/global/rotation_averaging.h"

#include <Eigen/SparseCholesky>
#include <algorithm>

#include "runtime/host/disjoint_sets.h"
#include "sfm/thresholds.h"

namespace rayweld {
namespace {

std::vector<Mat3d> ChainSpanningTree(std::span<const Edge> edges, int images) {
  DisjointSets parts(images);
  std::vector<std::vector<const Edge*>> branches(images);
  for (const Edge& edge : edges) {
    if (!parts.Join(edge.first, edge.second)) continue;
    branches[edge.first].push_back(&edge);
    branches[edge.second].push_back(&edge);
  }
  std::vector<Mat3d> rotations(images, Identity<double, 3>());
  std::vector<std::pair<int, const Edge*>> stack{{edges.front().first, nullptr}};
  while (!stack.empty()) {
    const auto [image, came_by] = stack.back();
    stack.pop_back();
    for (const Edge* edge : branches[image]) {
      if (edge == came_by) continue;
      const bool forward = edge->first == image;
      const Mat3d& turn = edge->second_from_first.rotation;
      const int next = forward ? edge->second : edge->first;
      rotations[next] = (forward ? turn : Transpose(turn)) * rotations[image];
      stack.emplace_back(next, edge);
    }
  }
  return rotations;
}

/// Turning image i by w_i in the world's frame changes an edge's disagreement by about
/// w_first - w_second, so each step solves one weighted graph Laplacian for three columns.
template <class Weight>
void Reweight(std::span<const Edge> edges, const Weight& weight_of, std::vector<Mat3d>& rotations) {
  const auto images = static_cast<int>(rotations.size());
  Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> solver;
  Eigen::SparseMatrix<double> laplacian(images, images);
  for (int iteration = 0; iteration < kRotationIterations; ++iteration) {
    std::vector<Eigen::Triplet<double>> entries;
    entries.reserve(images + 3 * edges.size());
    for (int image = 0; image < images; ++image)
      entries.emplace_back(image, image, kRotationAnchor);
    Eigen::MatrixXd pull = Eigen::MatrixXd::Zero(images, 3);
    for (const Edge& edge : edges) {
      const Vec3d turn = Disagreement(edge, rotations[edge.first], rotations[edge.second]);
      const double weight = edge.inliers * weight_of(Norm(turn));
      entries.emplace_back(edge.first, edge.first, weight);
      entries.emplace_back(edge.second, edge.second, weight);
      entries.emplace_back(std::max(edge.first, edge.second), std::min(edge.first, edge.second),
                           -weight);
      for (int axis = 0; axis < 3; ++axis) {
        pull(edge.first, axis) -= weight * turn[axis];
        pull(edge.second, axis) += weight * turn[axis];
      }
    }
    laplacian.setFromTriplets(entries.begin(), entries.end());
    if (iteration == 0) solver.analyzePattern(laplacian);
    solver.factorize(laplacian);
    const Eigen::MatrixXd steps = solver.solve(pull);
    double largest = 0;
    for (int image = 0; image < images; ++image) {
      const Vec3d step{steps(image, 0), steps(image, 1), steps(image, 2)};
      rotations[image] = rotations[image] * RotationFromVector(step);
      largest = std::max(largest, Norm(step));
    }
    if (largest < kSmallRotationStep) break;
  }
}

}  // namespace

Rotations AverageRotations(std::span<const Edge> edges, int images) {
  Rotations result(images);
  if (edges.empty()) return result;
  std::vector<Mat3d> rotations = ChainSpanningTree(edges, images);
  Reweight(
      edges,
      [](double angle) { return kRotationSmoothing / std::max(angle, double{kRotationSmoothing}); },
      rotations);
  Reweight(
      edges, [](double angle) { return 1 / Square(1 + Square(angle / kRotationLossScale)); },
      rotations);
  for (const Edge& edge : edges) {
    result[edge.first] = rotations[edge.first];
    result[edge.second] = rotations[edge.second];
  }
  return result;
}

}  // namespace rayweld
