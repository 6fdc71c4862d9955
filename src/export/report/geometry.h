// Points and triangles for the page's 3D view, as base 64.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "export/report/report_page.h"
#include "export/report/viewer_frame.h"

namespace rayweld {

std::string Base64(std::string_view bytes);

/// Up to `most` of them. A point has nine bytes: x, y and z as 16-bit numbers in 4096ths, then red,
/// green and blue.
std::string PackPoints(const Model& model, const ViewerFrame& frame, std::size_t most);

/// The `cloud` and the mesh's `vertices` in that form, and its `triangles` as 32-bit indices.
nlohmann::json PackDense(const DensePreview& dense, const ViewerFrame& frame);

}  // namespace rayweld
