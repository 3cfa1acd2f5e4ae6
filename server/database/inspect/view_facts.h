#pragma once

#include "server/database/inspect/stored_schema.h"

namespace database {

// The subjects are relations, and the facts are policy::ViewFacts.
Section section_of_views(const TenantNames& tenant);

// The subjects are types, as a statement names them. The facts are a std::vector of TypeUser.
Section section_of_type_users();

// A relation with a readable column of a type, or of an array of it.
struct TypeUser {
  TypeId type;
  policy::Name relation;
};

}  // namespace database
