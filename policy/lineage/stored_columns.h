// What a table's keys, indexes, partitions and statistics say of its columns.
#pragma once

#include "policy/lineage/lineage.h"

namespace policy {

// An application that declares no keys still calls them id. A key of (tenant_id, id) says that it is none, but not one
// of (id, created_at), which partitions by time need.
bool is_unique(const StoredRelation& table, const std::string& column);

// What holds for each column of a table, since these are its partitions or children.
Storage storage_in_parts(const StoredRelation& table, const std::vector<const StoredRelation*>& parts);
// `storage` is what its parts say.
Storage storage_of(const StoredRelation& table, const StoredColumn& column, Storage storage);

ScanColumn origin_of(const StoredRelation& table, const StoredColumn& column);

}  // namespace policy
