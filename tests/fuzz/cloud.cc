#include <cmath>

#include "fuzz/targets.h"
#include "math/matrix.h"
#include "rayweld/dense.h"

namespace rayweld::fuzz {

void Cloud(std::string_view bytes) {
  const PointCloud cloud = ReadCloud(AsFile(bytes));
  Check(cloud.points.size() <= bytes.size() / 4);
  for (const DensePoint& point : cloud.points)
    Check(std::isfinite(Norm(Vec3f{point.position}) + point.size) && Norm(Vec3f{point.normal}) < 2);
}

}  // namespace rayweld::fuzz
