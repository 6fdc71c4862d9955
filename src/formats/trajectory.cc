#include "rayweld/trajectory.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "base/require.h"
#include "math/rigid.h"
#include "math/rigs.h"
#include "rayweld/files.h"

namespace rayweld {

void WriteTrajectory(const std::filesystem::path& path, const Model& model,
                     std::span<const double> times_s) {
  Require(times_s.size() == model.views.size(),
          "there are {} times for {} views; pass one for each", times_s.size(), model.views.size());
  const bool has_rigs = HasSoundRigs(model);
  std::vector<bool> is_done(model.frames.size());
  std::vector<std::pair<double, Pose>> lines;
  for (std::size_t i = 0; i < times_s.size(); ++i) {
    const View& view = model.views[i];
    Require(std::isfinite(times_s[i]), "the time of {} is {}; pass a finite one", view.name,
            times_s[i]);
    Rigid3d world_from_body = Inverse(ToRigid(view.camera_from_world));
    if (has_rigs && view.frame) {
      if (is_done[*view.frame]) continue;
      is_done[*view.frame] = true;
      world_from_body = world_from_body * ToRigid(MountOf(model, view));
    }
    lines.emplace_back(times_s[i], ToPose(world_from_body));
  }
  std::ranges::stable_sort(lines, {}, &std::pair<double, Pose>::first);
  std::string text = "# timestamp tx ty tz qx qy qz qw\n";
  for (const auto& [time, pose] : lines) {
    const auto& [q, t] = pose;
    fmt::format_to(std::back_inserter(text), "{:.6f} {} {} {} {} {} {} {}\n", time, t[0], t[1],
                   t[2], q[1], q[2], q[3], q[0]);
  }
  WriteWholeFile(path, text);
}

}  // namespace rayweld
