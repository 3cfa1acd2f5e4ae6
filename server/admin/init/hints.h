// What the names and types of an entry's columns suggest.
#pragma once

#include "server/admin/init/entry.h"

namespace admin {

// A value for `mask`, if the column likely holds personal data.
std::string likely_mask(const Entry& entry, const Column& column);

// A value for `where`, if rows are likely marked as deleted and kept.
std::string likely_filter(const Entry& entry);

// The column that likely gives this one's currency or unit, if any.
std::string likely_unit_column(const Entry& entry, const Column& column);

// Of an entry without a key: the column that is named as one, if any.
std::string likely_key(const Entry& entry);

}  // namespace admin
