// What the database has and a catalog does not mention. Nothing that matches its `exclude` is news.
#pragma once

#include "server/admin/init/entry.h"
#include "server/admin/init/listing.h"

namespace admin {

// The views in each schema from which the catalog lists something, and the tables in each from which it lists a table.
// `listed` holds the catalog's relations.
std::vector<Listable> unlisted_relations(database::Connection& connection, const policy::Catalog& catalog,
                                         const Relations& listed);

// Those under neither `show` nor `hide`. Without `show`, a new column cannot be told from an old one.
Names unlisted_columns(const policy::Catalog& catalog, const policy::View& view, const Relation& relation);

// Those of an entry's joins by whose columns the view joins to nothing yet.
std::vector<DraftJoin> unlisted_joins(const policy::Catalog& catalog, const policy::View& view, const Entry& entry);

}  // namespace admin
