#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "policy/validate/facts.h"
#include "server/database/connection/transaction.h"
#include "server/database/execute/values.h"
#include "server/database/inspect/fresh.h"

namespace database {

// A domain is described as its base type, under its own name.
struct Type {
  std::string name;
  std::string base_name;
  Encoding encoding;
  bool is_fixed_width = false;  // And narrow, so that its text is short.
  policy::Shape shape;
  std::vector<std::string> enum_values;
  std::vector<policy::Name> own_types;  // It and its parts, where they are not built in.
  // False if a cast to it would do more than convert: read the catalogs, as regclass does, or run a user's function.
  bool is_data = true;
  std::vector<policy::Extension> extensions;
};

using TypesById = std::map<TypeId, std::shared_ptr<const Type>>;

// Thread-safe.
class TypeCache {
 public:
  // Has an entry for each id. Reads those that are not known since `oldest`.
  TypesById describe(Transaction& transaction, const std::vector<TypeId>& ids, Moment oldest = oldest_trusted());

 private:
  Fresh<TypeId, Type> known_;
};

}  // namespace database
