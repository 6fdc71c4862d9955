// Between a model's rigs and the records of COLMAP's `rigs` and `frames` files.
#pragma once

#include <map>

#include "formats/colmap/rigs.h"
#include "rayweld/model.h"

namespace rayweld::colmap {

using RigTables = std::map<RigTable, RigRecords>;

/// Empty unless the model has sound rigs. COLMAP wants every image in a frame, so each other camera
/// becomes a rig of one.
RigTables RigTablesOf(const Model& model);

/// Takes the rigs of several cameras, if their poses in them are known and agree with the views'.
void AddRigs(const RigTables& tables, Model& model);

}  // namespace rayweld::colmap
