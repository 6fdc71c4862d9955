// Puts a job's models on the map, and reports on that.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "georeference/survey.h"
#include "rayweld/photos.h"

namespace rayweld {

/// Fills in `georeferences`, and adds their warnings and their time.
void GeoreferenceModels(Context& context, Survey& survey, const PhotoOptions& options,
                        PhotoReconstruction& result);

nlohmann::ordered_json GeoreferenceJson(const Georeference& fit);

}  // namespace rayweld
