#pragma once

#include <unordered_map>

#include "server/admin/relations/relations.h"

namespace admin {

struct DraftJoin {
  Names columns;
  const Relation* target;

  bool operator==(const DraftJoin&) const = default;
};

// The first key whose columns the role can read; empty if there is none.
Names readable_key(const Relation& relation);

// Carries tables' foreign keys up to the listed relations that show their columns.
class JoinFinder {
 public:
  JoinFinder(const Relations& relations, const std::vector<Id>& listed);

  std::vector<DraftJoin> joins_of(const Relation& relation) const;

 private:
  void follow(const Relation& relation, const Id& table, const ForeignKey& key, std::vector<DraftJoin>& joins) const;

  const Relations& relations_;
  // The listed relations whose key is a table's: the table itself, then the first few of its views for each key.
  std::unordered_map<Id, std::vector<const Relation*>> keyed_by_;
};

}  // namespace admin
