#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "policy/validate/facts.h"
#include "server/database/connection/pipeline.h"
#include "server/database/execute/values.h"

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

// The types that PostgreSQL comes with, which never change.
std::string select_builtin_types();
// Those that `seed` lists by subject and id, with their parts and arrays, but without the built-in ones.
std::string select_types_behind(std::string_view seed);

// From the rows of either.
TypesById types_from(const std::vector<Row>& rows, const TypesById& builtin = {});

// One that is in neither was dropped meanwhile, and reads as text.
const Type& type_of(TypeId id, const TypesById& own, const TypesById& builtin);

}  // namespace database
