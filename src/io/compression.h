// gzip and bzip2, in memory.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "runtime/cpu.h"

namespace rayweld {

/// Unpacks gzip or bzip2, known by content and of any number of joined streams. Other bytes are
/// returned as they are.
std::string Unpacked(std::string bytes);

enum class Packing : std::uint8_t { kNone, kGzip, kBzip2 };

/// Joins the pieces, each packed as a stream of its own so that all threads can work.
std::string Packed(Cpu& cpu, std::span<std::string> pieces, Packing packing);

}  // namespace rayweld
