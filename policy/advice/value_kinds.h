#pragma once

#include <unordered_map>

#include "policy/advice/effort.h"
#include "policy/validate/resolution.h"

namespace policy {

// As much of a type as advice needs. `integer` includes smallint, and a `timestamp` can have a time of day.
enum class ValueKind { other, integer, bigint, date, timestamp };

inline bool is_whole(ValueKind kind) { return kind == ValueKind::integer || kind == ValueKind::bigint; }

// Works out the kinds of expressions by PostgreSQL's rules. In doubt, it says `other`.
class ValueKinds {
 public:
  ValueKinds(const Resolution& resolution, Effort& effort) : resolution_(resolution), effort_(effort) {}

  ValueKind of(const Node& expression);

 private:
  ValueKind of(const Column* column);
  ValueKind of(const Query& query, std::size_t index);
  ValueKind of_cast(const Node& cast);
  ValueKind of_call(const Node& call);
  ValueKind of_operation(const Node& operation);
  ValueKind common_to(const std::vector<const Node*>& expressions);

  const Resolution& resolution_;
  Effort& effort_;
  std::unordered_map<const Output*, ValueKind> known_;
};

}  // namespace policy
