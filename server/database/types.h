#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "policy/schema.h"
#include "server/database/fresh.h"
#include "server/database/transaction.h"
#include "server/database/values.h"

namespace database {

// A domain is described as its base type, under its own name.
struct Type {
  std::string name;
  std::string base_name;
  Encoding encoding;
  bool is_fixed_width = false;  // And narrow, so that its text is short.
  policy::Shape shape;
  std::vector<std::string> enum_values;
  policy::Name castable_name;  // Of an enum or an extension's base type, or of an array's such element.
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
