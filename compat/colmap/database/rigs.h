// The tables of rigs and frames, which COLMAP has from 3.12 on.
#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "database/database.h"
#include "rayweld/mapper.h"

namespace rayweld::stand_in {

/// Adds the rigs that have several of the capture's cameras, and their frames. The capture has
/// `images`, and its cameras have the database's ids.
void ReadRigs(const Sqlite& sqlite, std::span<const ImageRow> images, Capture& capture);

/// By camera id.
std::map<std::uint32_t, std::uint32_t> ReadRigIds(const Sqlite& sqlite);

/// Replaces all rigs and frames by those of such a capture, with their indices plus 1 for ids. Each
/// other camera becomes a rig of one, and each other image a frame, as COLMAP requires.
void WriteRigs(const Sqlite& sqlite, std::span<const ImageRow> images, const Capture& capture);

}  // namespace rayweld::stand_in
