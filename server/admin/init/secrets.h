#pragma once

#include "server/admin/relations/relations.h"

namespace admin {

// Guesses, from names and types alone, which columns hold passwords, tokens, keys and the like. A column that descends
// from such a one is a secret too.
class SecretFinder {
 public:
  // A draft of `drafted` must also hide what descends from a column that it leaves out for want of a grant, or the
  // server would refuse it as a way round that entry.
  explicit SecretFinder(const Relations& relations, const std::vector<Id>& drafted = {});

  // In the relation's order.
  Names secrets_of(const Relation& relation) const;

 private:
  void add_named(const Relation& relation, const std::set<Id>& drafted);
  bool add_descendants(const Relation& relation);
  bool is_named_as_one(const Relation& relation, const Column& column) const;
  bool is_a_secret_key(const Relation& relation, const Column& column) const;

  const Relations& relations_;
  std::set<std::string> things_;  // The last word of each relation's name.
  std::set<policy::RelationColumn> secrets_;
};

}  // namespace admin
