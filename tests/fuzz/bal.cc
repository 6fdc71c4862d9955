#include "rayweld/bal.h"

#include <cmath>

#include "fuzz/targets.h"

namespace rayweld::fuzz {

void Bal(std::string_view bytes) {
  static Context context({.device = Device::kCpu, .threads = 1});
  const BalProblem problem = ReadBal(context, AsFile(bytes));
  Check(!problem.observations.empty());
  for (const BundleObservation& observation : problem.observations) {
    Check(observation.view >= 0 && observation.view < std::ssize(problem.cameras));
    Check(observation.point >= 0 && observation.point < std::ssize(problem.points));
    Check(std::isfinite(observation.pixel[0]) && std::isfinite(observation.pixel[1]));
  }
}

}  // namespace rayweld::fuzz
