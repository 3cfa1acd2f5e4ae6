// Which relations a catalog could list.
#pragma once

#include "server/admin/relations/relations.h"

namespace admin {

struct Selection {
  Names schemas;  // As typed. None means every schema, with its tables.
  bool with_tables = false;
  Names exclude;
  bool has_tenant = false;   // The caller has been given one, so the draft must not ignore it.
  bool skips_locks = false;  // The draft is not kept, so it may say less about a relation that is locked.
};

struct Listable {
  Id id;
  policy::Name name;
  bool is_view = false;
  bool is_readable = false;
};

// In order of name. Throws std::runtime_error when a schema is missing.
std::vector<Listable> list_relations(database::Connection& connection, const Selection& selection);

// A pattern has * for any text. With a dot it is matched against schema.name, and else the name.
bool is_excluded(const policy::Name& name, const Names& patterns);

}  // namespace admin
