#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "policy/schema/facts.h"
#include "server/database/connection/pipeline.h"
#include "server/database/execute/values.h"

namespace database {

struct Type : policy::DataType {
  Encoding encoding;
  // False if a cast to it would do more than convert: read the catalogs, as regclass does, or run a user's function.
  bool is_data = true;
};

using TypesById = std::map<TypeId, std::shared_ptr<const Type>>;

// Null unless it is one of PostgreSQL's own data types.
std::shared_ptr<const Type> builtin_type(TypeId id);

// The other types that `seed` lists by subject and id, with their parts and arrays.
std::string select_types_behind(std::string_view seed);
TypesById types_from(const std::vector<Row>& rows);

// One that is neither built in nor among `own` was dropped meanwhile, and reads as text.
const std::shared_ptr<const Type>& type_of(TypeId id, const TypesById& own);

}  // namespace database
