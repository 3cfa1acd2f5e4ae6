#pragma once

#include <functional>

#include "server/admin/relations/relations.h"

namespace admin {

// What the role must be granted, beyond the listed relations that it needs whole, to read them.
struct Needs {
  Reads columns;                    // What security_invoker views, policies and the catalog's rules read.
  std::set<std::string> functions;  // What views and policies call.
};

// `as_invoker` is a view to treat as if it were security_invoker already. `in_part` has the further relations
// that the role reads itself.
Needs needs_of(const Relations& relations, const std::vector<const Relation*>& listed,
               const Relation* as_invoker = nullptr, const Reads& in_part = {});

// Those of the catalog's views that exist.
std::vector<const Relation*> listed_in(const policy::Catalog& catalog, const Relations& relations);

// Visits a relation and each one behind it, with the role whose rights apply there. `visit` says whether to go deeper.
void walk_behind(const Relations& relations, const Relation& root,
                 const std::function<bool(const Relation&, const Id& reader)>& visit);

std::string grant_columns(const Relation& relation, const std::set<std::string>& columns, const std::string& role);

}  // namespace admin
