// What a catalog says, or would say, of one relation.
#pragma once

#include "server/admin/relations/relations.h"

namespace admin {

struct Entry;

struct DraftJoin {
  enum class Source { foreign_key, same_row, names };

  Names columns;
  const Entry* target;
  Names to;  // One of the target's keys.
  Source source = Source::foreign_key;

  bool operator==(const DraftJoin&) const = default;
};

struct Entry {
  const Relation* relation;
  Names shown;
  Names secrets;            // What the role could read, but is left out.
  std::vector<Names> keys;  // Of shown columns. The first is the `key`.
  std::vector<DraftJoin> joins;

  bool shows(const std::string& column) const;
  // Unless a column of it is not shown, or it says no more than an earlier one.
  void add_key(const Names& key);
};

// For a relation that is not listed yet.
Entry new_entry(const Relation& relation, const Names& secrets);
// For one that is: the catalog's columns and keys, and then the database's further keys.
Entry listed_entry(const Relation& relation, const policy::View& view);

}  // namespace admin
