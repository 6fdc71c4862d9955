// The commands that move a model as a whole.
#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <map>

#include "call.h"
#include "commands/eigen_poses.h"
#include "commands/mapper_folder.h"
#include "database/database.h"
#include "database/pose_priors.h"
#include "program/decimal.h"
#include "rayweld/alignment.h"
#include "rayweld/files.h"
#include "rayweld/model_io.h"

namespace rayweld::stand_in {
namespace {

namespace fs = std::filesystem;
using Eigen::Vector3d;

struct Reference {
  std::string name;
  Place position{};
};

Similarity ToSimilarity(const Eigen::Quaterniond& turn, const Vector3d& shift = Vector3d::Zero()) {
  return {.motion = PoseOf(turn, shift)};
}

Vector3d CentreOf(const View& view) {
  return TurnOf(view.camera_from_world).inverse() * -ToVector(view.camera_from_world.translation);
}

Vector3d CentroidOf(const Model& model) {
  if (model.points.empty()) Refuse("the model has no points; choose another --alignment_type");
  Vector3d sum = Vector3d::Zero();
  for (const Point& point : model.points) sum += ToVector(point.position);
  return sum / static_cast<double>(model.points.size());
}

/// A name may hold blanks, so the numbers are taken from the end.
Reference ParseReference(const std::string& line) {
  Reference reference{line};
  for (int axis = 2; axis >= 0; --axis) {
    const std::size_t blank = reference.name.find_last_of(" \t");
    const auto number = cli::ParseDecimal<double>(reference.name.substr(blank + 1));
    if (blank == std::string::npos || !number || !std::isfinite(*number)) {
      Refuse(
          "--ref_images_path: cannot read the line \"{}\"; write an image's name and three "
          "numbers, with blanks between",
          line.substr(0, 200));
    }
    reference.position[axis] = *number;
    reference.name.erase(reference.name.find_last_not_of(" \t", blank) + 1);
  }
  return reference;
}

/// In the frame that the model is to have first: ECEF for GPS, except with `enu`.
std::vector<Reference> TakeReferences(Flags& flags, const std::string& type) {
  const auto model_path = flags.Text("ref_model_path");
  const auto lines = flags.Lines("ref_images_path");
  const auto database_path = flags.Text("database_path");
  const bool is_gps = flags.Switch("ref_is_gps").value_or(true);
  std::vector<Reference> references;
  const int sources = std::ranges::count(
      std::array{model_path.has_value(), lines.has_value(), database_path.has_value()}, true);
  if (sources > 1 || (sources == 0 && type != "plane")) {
    Refuse("pass just one of --ref_images_path, --database_path and --ref_model_path");
  }
  if (model_path) {
    const Model model = ReadModel(*model_path);
    for (const View& view : model.views) references.push_back({view.name, ToPlace(CentreOf(view))});
    return references;
  }
  for (const std::string& line : lines.value_or(std::vector<std::string>())) {
    if (!line.starts_with('#')) references.push_back(ParseReference(line));
  }
  if (database_path) {
    const Database database(*database_path, Sqlite::Mode::kExisting);
    const auto priors = ReadPosePriors(database.sqlite());
    for (const ImageRow& image : database.Images()) {
      const auto found = priors.find(image.id);
      if (found == priors.end() || std::isnan(found->second.position[2])) continue;
      if (found->second.is_gps == !is_gps) {
        Refuse("{} has {} positions; pass --ref_is_gps {:d}", *database_path,
               is_gps ? "Cartesian" : "GPS", !is_gps);
      }
      references.push_back({image.name, found->second.position});
    }
  }
  if (!is_gps || references.empty()) return references;
  const GpsFix origin = ToFix(references.front().position);
  for (auto& [name, position] : references) {
    position = type == "enu" ? PositionOf(ToFix(position), origin).position
                             : EarthCentred(ToFix(position));
  }
  return references;
}

/// The points' two main directions become x and y, and the first camera is above them.
Similarity FitPrincipalPlane(const Model& model) {
  const Vector3d centroid = CentroidOf(model);
  Eigen::Matrix3d scatter = Eigen::Matrix3d::Zero();
  for (const Point& point : model.points) {
    const Vector3d offset = ToVector(point.position) - centroid;
    scatter += offset * offset.transpose();
  }
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  Eigen::Matrix3d axes = solver.computeDirect(scatter).eigenvectors().rowwise().reverse();
  if (!model.views.empty() && axes.col(2).dot(CentreOf(model.views.front()) - centroid) < 0)
    axes.col(2) *= -1;
  axes.col(1) = axes.col(2).cross(axes.col(0));
  const Eigen::Quaterniond turn(axes.transpose());
  return ToSimilarity(turn, turn * -centroid);
}

/// The views that have a reference, in the references' order.
std::vector<std::pair<const View*, Place>> Common(const Model& model,
                                                  std::span<const Reference> references) {
  std::map<std::string_view, const View*> views;
  for (const View& view : model.views) views[view.name] = &view;
  std::vector<std::pair<const View*, Place>> common;
  for (const auto& [name, position] : references) {
    if (const auto found = views.extract(name)) common.emplace_back(found.mapped(), position);
  }
  return common;
}

Similarity MoveToReferences(Call& call, std::span<const Reference> references, double max_error,
                            int min_common, Model& model) {
  const auto common = Common(model, references);
  std::vector<Place> from;
  std::vector<Place> to;
  for (const auto& [view, position] : common) {
    from.push_back(ToPlace(CentreOf(*view)));
    to.push_back(position);
  }
  const std::optional<Similarity> fit = FitSimilarity(from, to, max_error);
  if (fit) TransformModel(model, *fit);
  std::vector<double> errors;
  errors.reserve(common.size());
  for (const auto& [view, position] : common)
    errors.push_back((CentreOf(*view) - ToVector(position)).norm());
  std::ranges::sort(errors);
  const auto inliers = std::ranges::upper_bound(errors, max_error) - errors.begin();
  if (!fit || inliers < min_common) {
    throw std::runtime_error(fmt::format(
        "{} of the model's images have a position, and {} of them must fit within {}; check the "
        "names, or raise --alignment_max_error",
        common.size(), std::max(min_common, 3), max_error));
  }
  call.console.Say(fmt::format("{} of {} positions fit; the median error is {:.6g}", inliers,
                               errors.size(), errors[errors.size() / 2]));
  return *fit;
}

}  // namespace

void AlignModel(Call& call) {
  Flags& flags = call.flags;
  const fs::path input = flags.RequiredPath("input_path");
  const fs::path output = flags.RequiredPath("output_path");
  const std::string type = flags.Choice(
      "alignment_type", {"custom", "plane", "ecef", "enu", "enu-plane", "enu-plane-unscaled"});
  const auto transform_path = flags.Text("transform_path");
  const bool merges_origins = flags.Switch("merge_image_and_ref_origins").value_or(false);
  const int min_common = flags.Integer("min_common_images").value_or(3);
  double max_error = flags.Number("robust_alignment_max_error").value_or(0);
  if (flags.Switch("robust_alignment") == false) max_error = INFINITY;
  if (max_error <= 0 && type != "plane")
    Refuse("--alignment_max_error is {}; pass the most that a right position may be off",
           max_error);
  const std::vector<Reference> references = TakeReferences(flags, type);
  call.FinishFlags();

  Model model = ReadModel(input);
  CheckModelFolder(output);
  Similarity last;  // As in COLMAP, that is the step which --transform_path gets.
  if (type == "plane") {
    last = FitPrincipalPlane(model);
    TransformModel(model, last);
  } else {
    last = MoveToReferences(call, references, max_error, min_common, model);
  }
  if (type.starts_with("enu-plane")) {
    const Vector3d centroid = CentroidOf(model);
    const Eigen::Quaterniond turn = TurnOf(LocalFromEarth(FixAt(ToPlace(centroid))));
    const double scale = type == "enu-plane" ? 1 : 1 / last.scale;
    last = {scale, ToSimilarity(turn, turn * (-scale * centroid)).motion};
    TransformModel(model, last);
  }
  if (const auto common = Common(model, references); merges_origins && !common.empty()) {
    const Vector3d shift = ToVector(common.front().second) - CentreOf(*common.front().first);
    TransformModel(model, ToSimilarity(Eigen::Quaterniond::Identity(), shift));
    last.motion.translation = ToPlace(ToVector(last.motion.translation) + shift);
  }
  if (transform_path) {
    const auto [w, x, y, z] = last.motion.rotation;
    const auto [tx, ty, tz] = last.motion.translation;
    WriteWholeFile(*transform_path,
                   fmt::format("{} {} {} {} {} {} {} {}\n", last.scale, w, x, y, z, tx, ty, tz));
  }
  WriteChangedModel(call, input, output, model);
}

void AlignOrientation(Call& call) {
  Flags& flags = call.flags;
  const fs::path input = flags.RequiredPath("input_path");
  const fs::path output = flags.RequiredPath("output_path");
  const bool uses_walls =
      flags.Choice("method", {"manhattan-world", "image-orientation"}) == "manhattan-world";
  // The surfaces come from the model's points, and not from lines in the photos.
  flags.Text("image_path");
  flags.Integer("max_image_size");
  Context& context = call.Start("ModelOrientationAligner");

  Model model = ReadModel(input);
  CheckModelFolder(output);
  const SceneAxes axes = FindSceneAxes(context, model);
  const Vector3d down = ToVector(axes.down);
  // The shortest turn, which has any axis if the model is upside down.
  const Vector3d axis = down.cross(Vector3d::UnitY());
  Eigen::Quaterniond turn(Eigen::AngleAxisd(std::atan2(axis.norm(), down.y()),
                                            axis.isZero() ? Vector3d::UnitX() : axis.normalized()));
  if (uses_walls && axes.right) {
    const Vector3d right = turn * ToVector(*axes.right);
    turn = Eigen::AngleAxisd(std::atan2(right.z(), right.x()), Vector3d::UnitY()) * turn;
  }
  TransformModel(model, ToSimilarity(turn));
  WriteChangedModel(call, input, output, model);
  call.console.Say(fmt::format("Gravity is now along +y{}",
                               !uses_walls
                                   ? ""
                                   : (axes.right ? ", and the walls along x and z"
                                                 : "; no walls at right angles were found")));
}

}  // namespace rayweld::stand_in
