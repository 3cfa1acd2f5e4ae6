// What the names and types of an entry's columns suggest.
#pragma once

#include "server/admin/init/entry.h"

namespace admin {

// A value for `mask`, if the column likely holds personal data.
std::string likely_mask(const Relation& relation, const Column& column);

// A value for `where`, if the column, or one of the relation's, likely marks rows as deleted.
std::string likely_filter(const Column& column);
std::string likely_filter(const Relation& relation);

// The column that likely gives this one's currency or unit, if any.
std::string likely_unit_column(const Entry& entry, const Column& column);

// Of an entry without a key: the columns that are named as one, if any.
Names likely_key(const Entry& entry);

}  // namespace admin
