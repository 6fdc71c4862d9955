// When photos were taken, where their names say it.
#pragma once

#include <map>
#include <span>
#include <string>

#include "rayweld/photos.h"

namespace rayweld {

/// A name such as 1403715273262142976.png or 1305031102.175304.png is a time since 1970, as robots
/// log it, and replaces that of the metadata. `known_s` has the times of a video's frames, by name.
void TakeTimesFromNames(const std::map<std::string, double>& known_s, std::span<PhotoNote> photos);

}  // namespace rayweld
