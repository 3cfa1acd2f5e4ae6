// What the rules of the catalog's views read, as the role itself.
#pragma once

#include "server/admin/relations/needs.h"

namespace admin {

// Those that exist of the relations that a view's `sql`, `where` or masks name. Its own is among them only if they do.
std::vector<const Relation*> named_by_rules(const policy::View& view, const Relations& relations);

// Those of them that row-level security must bind, as no `bypasses_rls` speaks for them.
std::vector<const Relation*> bound_behind_rules(const policy::View& view, const Relations& relations);

// The listed relations, and all that rules name.
std::vector<const Relation*> read_by(const policy::Catalog& catalog, const Relations& relations);

// As needs_of. A listed relation that has hidden columns is there too, with the columns that are needed of it.
Needs needs_of_catalog(database::Connection& connection, const policy::Catalog& catalog, const Relations& relations);

// Whether the role needs every column of the view's relation, and those to come.
inline bool is_needed_whole(const policy::View& view) { return !view.show && view.hide.empty(); }

}  // namespace admin
