#include "database/sqlite.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cmath>
#include <utility>

#include "rayweld/error.h"

namespace rayweld::stand_in {
namespace {

struct Binder {
  sqlite3_stmt* statement;
  int index;

  int operator()(std::int64_t value) const { return sqlite3_bind_int64(statement, index, value); }
  int operator()(double value) const { return sqlite3_bind_double(statement, index, value); }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, index, text.data(), text.size(), nullptr, SQLITE_UTF8);
  }
  int operator()(Blob bytes) const {
    if (bytes.empty()) return sqlite3_bind_null(statement, index);
    return sqlite3_bind_blob64(statement, index, bytes.data(), bytes.size(), nullptr);
  }
};

}  // namespace

std::int64_t Row::Integer(int column) const { return sqlite3_column_int64(statement_, column); }

double Row::Real(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL
             ? NAN
             : sqlite3_column_double(statement_, column);
}

std::string Row::Text(int column) const {
  const std::vector<char> letters = Array<char>(column);
  return {letters.begin(), letters.end()};
}

Blob Row::Bytes(int column) const {
  const auto* first = static_cast<const std::byte*>(sqlite3_column_blob(statement_, column));
  return {first, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Sqlite::Sqlite(std::filesystem::path path, Mode mode)
    : path_(std::move(path)), connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  // An absolute path is never taken for a URI or for ":memory:".
  const int status = sqlite3_open_v2(
      std::filesystem::absolute(path_).c_str(), &connection,
      SQLITE_OPEN_READWRITE | (mode == Mode::kCreate ? SQLITE_OPEN_CREATE : 0), nullptr);
  connection_.reset(connection);
  Check(status);
  sqlite3_busy_timeout(connection, 10'000);
}

bool Sqlite::HasColumn(std::string_view table, std::string_view column) const {
  return Integer("SELECT count(*) FROM pragma_table_info(?) WHERE name = ?", {table, column}) > 0;
}

void Sqlite::Check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  throw Error(ErrorKind::kInvalidArgument,
              fmt::format("{}: {}; name a COLMAP database that is not in use, on a disk with room, "
                          "or make one with feature_extractor",
                          path_.string(), sqlite3_errmsg(connection_.get())));
}

void Sqlite::Query(const char* sql, const std::vector<Value>& values,
                   const std::function<void(const Row&)>& use) const {
  sqlite3_stmt* statement = nullptr;
  Check(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  for (int index = 0; const Value& value : values)
    Check(std::visit(Binder{statement, ++index}, value));
  int status = sqlite3_step(statement);
  for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
    if (use) use(Row(statement));
  }
  Check(status);
}

std::int64_t Sqlite::Integer(const char* sql, const std::vector<Value>& values) const {
  std::int64_t result = 0;
  Query(sql, values, [&](const Row& row) { result = row.Integer(0); });
  return result;
}

std::int64_t Sqlite::Insert(const char* sql, const std::vector<Value>& values) const {
  Query(sql, values);
  return sqlite3_last_insert_rowid(connection_.get());
}

}  // namespace rayweld::stand_in
