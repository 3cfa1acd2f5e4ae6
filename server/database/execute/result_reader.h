#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/database/execute/clipping.h"
#include "server/database/execute/rows.h"
#include "server/database/inspect/type_cache.h"

namespace database {

// Turns what a pipeline answers into Rows. If the type of a column is not known when they arrive, it holds them as
// text until it is.
class ResultReader {
 public:
  // `own_types` and `cache` must outlive it.
  ResultReader(const TypesById& own_types, TypeCache& cache) : own_types_(own_types), cache_(cache) {}

  void take_description(const pg_result& description);
  // A column of a type not yet known may be long.
  Clips needed_clips() const;
  // Takes a round trip if a type is not yet known.
  void find_types(Transaction& transaction);

  void start(const Rows::Format& format);
  // Returns false once so much has come past the limits that a new connection is cheaper than reading on.
  bool take_row(const pg_result& row);
  bool awaits_types() const { return !rows_; }
  Rows finish(Transaction& transaction);

 private:
  bool knows_types() const;
  void hold(const Rows::Cells& cells);

  const TypesById& own_types_;
  TypeCache& cache_;
  std::vector<std::string> names_;
  std::vector<TypeId> type_ids_;
  std::vector<std::shared_ptr<const Type>> types_;
  Rows::Format format_{};
  std::optional<Rows> rows_;
  Rows::Cells cells_;
  std::vector<std::vector<std::optional<std::string>>> held_;
  std::size_t held_bytes_ = 0;
  std::size_t skipped_bytes_ = 0;
};

}  // namespace database
