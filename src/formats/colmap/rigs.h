// The records of COLMAP's `rigs` and `frames` files. They are lists of fields, which carry
// what a Model lacks, such as an IMU, from one encoding to the other.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "platform/input_file.h"

namespace rayweld::colmap {

enum class RigTable : std::uint8_t { kRigs, kFrames };

/// A binary file has the index, and a text file the name.
inline constexpr std::array<std::string_view, 2> kSensorNames{"CAMERA", "IMU"};
struct SensorKind {
  std::uint32_t index = 0;
};

using RigField = std::variant<std::uint8_t, std::uint32_t, std::uint64_t, double, SensorKind>;
using RigRecords = std::vector<std::vector<RigField>>;

std::string EncodeRigsBinary(const RigRecords& records);
std::string EncodeRigsText(const RigRecords& records);
RigRecords DecodeRigsBinary(RigTable table, const InputFile& file);
RigRecords DecodeRigsText(RigTable table, const InputFile& file);

[[noreturn]] inline void RefuseSensor(std::string_view name) {
  Refuse("sensor type {} is neither a camera nor an IMU; export the model again", name);
}

template <class Writer>
void WriteRigRecords(Writer& out, const RigRecords& records) {
  out.Count(records.size());
  for (const std::vector<RigField>& record : records) {
    for (const RigField& field : record) {
      std::visit(
          [&]<class T>(T value) {
            if constexpr (std::is_same_v<T, SensorKind>) {
              out.Sensor(value);
            } else {
              out.Number(value);
            }
          },
          field);
    }
    out.EndLine();
  }
}

template <class Reader>
RigRecords ReadRigRecords(Reader& in, RigTable table) {
  RigRecords records;
  const auto take = [&](auto value) {
    in.Number(value);
    records.back().emplace_back(value);
    return value;
  };
  const auto take_sensor = [&] {
    records.back().emplace_back(in.Sensor());
    take(std::uint32_t{});
  };
  const auto take_pose = [&] {
    for (int i = 0; i < 7; ++i) take(double{});
  };
  in.ForEachRecord([&] {
    records.emplace_back();
    take(std::uint32_t{});  // The record's id.
    if (table == RigTable::kFrames) {
      take(std::uint32_t{});  // Its rig's.
      take_pose();
    }
    const std::uint32_t sensors = take(std::uint32_t{});
    for (std::uint32_t i = 0; i < sensors; ++i) {
      take_sensor();
      if (table == RigTable::kFrames) {
        take(std::uint64_t{});  // The id of what the sensor recorded.
      } else if (i > 0 && take(std::uint8_t{}) != 0) {
        take_pose();  // Relative to the first sensor, where it is known.
      }
    }
  });
  return records;
}

}  // namespace rayweld::colmap
