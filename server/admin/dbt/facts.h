#pragma once

#include "server/admin/dbt/manifest.h"
#include "server/admin/relations/relations.h"

namespace admin {

// Gives the relations the manifest's descriptions, and the keys, foreign keys and values of its tests and constraints.
// What names a relation or column that is not there is passed over. Throws std::runtime_error if that is everything.
void add_dbt_facts(const DbtManifest& manifest, Relations& relations);

// Null if it is not among them.
Relation* relation_of(const DbtManifest::Model* model, Relations& relations);

// A column as dbt names it, which it does without quotes unless told otherwise; null if there is none.
Column* column_of(Relation& relation, const std::string& name);

}  // namespace admin
