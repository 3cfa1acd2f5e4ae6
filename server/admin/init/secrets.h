#pragma once

#include "server/admin/relations/relations.h"

namespace admin {

// Guesses, from names and types alone, which columns hold passwords, tokens, keys and the like.
class SecretFinder {
 public:
  explicit SecretFinder(const Relations& relations);

  // In the relation's order. A view's column also counts when it shows a secret under another name, or may be computed
  // from one.
  const Names& secrets_of(const Relation& relation);

 private:
  bool is_named_as_one(const Relation& relation, const Column& column) const;
  bool is_a_secret_key(const Relation& relation, const Column& column) const;
  bool reads_one(const Relation& view);

  const Relations& relations_;
  std::set<std::string> things_;  // The last word of each relation's name.
  std::map<Id, Names> found_;
};

}  // namespace admin
