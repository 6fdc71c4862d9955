// A thin layer over SQLite. Values are always bound, and never pasted into a query.
#pragma once

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace rayweld::stand_in {

using Blob = std::span<const std::byte>;
/// An empty Blob and a NaN are stored as NULL.
using Value = std::variant<std::int64_t, std::string_view, Blob, double>;

template <class Range>
Blob AsBlob(const Range& values) {
  return std::as_bytes(std::span(values));
}

class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  std::int64_t Integer(int column) const;
  double Real(int column) const;  ///< NaN for NULL.
  std::string Text(int column) const;
  Blob Bytes(int column) const;

  /// As many whole values as the column's blob holds.
  template <class T>
  std::vector<T> Array(int column) const {
    const Blob bytes = Bytes(column);
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
    return values;
  }

 private:
  sqlite3_stmt* statement_;
};

class Sqlite {
 public:
  enum class Mode : std::uint8_t { kExisting, kCreate };

  Sqlite(std::filesystem::path path, Mode mode);

  const std::filesystem::path& path() const { return path_; }

  /// Runs one statement, and calls `use` for each row of its result.
  void Query(const char* sql, const std::vector<Value>& values = {},
             const std::function<void(const Row&)>& use = {}) const;
  /// The first column of the last row, or 0.
  std::int64_t Integer(const char* sql, const std::vector<Value>& values = {}) const;
  /// Returns the new row's id.
  std::int64_t Insert(const char* sql, const std::vector<Value>& values) const;
  bool HasColumn(std::string_view table, std::string_view column) const;

 private:
  void Check(int status) const;

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace rayweld::stand_in
