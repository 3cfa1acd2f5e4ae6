// Relations and all that lies behind them, as the system catalogs describe them. No row of them is read.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "policy/catalog/catalog.h"
#include "policy/lineage/lineage.h"
#include "server/admin/relations/progress.h"
#include "server/database/connection/connection.h"

namespace admin {

using Id = std::string;  // An OID.
using Names = std::vector<std::string>;

// What a view or a policy reads of each relation. No columns means only that it has rows.
using Reads = std::map<Id, std::set<std::string>>;

struct TableColumn {
  Id table;
  std::string name;

  bool operator==(const TableColumn&) const = default;
};

struct Column {
  std::string name;
  std::string comment;
  bool readable = false;
  char category = 'U';  // pg_type's.
  std::string type;     // The name in pg_type, or of a domain's base type.
  Names values;
  TableColumn origin;  // Empty for a computed column.
};

struct ForeignKey {
  Names columns;
  Id target;
  Names target_columns;

  bool operator==(const ForeignKey&) const = default;
};

struct Policy {
  std::string name;
  bool is_permissive = true;
  Names roles;                             // Those that it names, spelled for SQL. PUBLIC is left out.
  std::set<Id> applies_to;                 // Of our role and the owners of views.
  std::set<std::string> applies_to_roles;  // Of the roles that the table's policies name.
  std::string condition;
  Reads reads;
  std::set<std::string> functions;
};

struct Relation {
  Id id;
  policy::Name name;
  char kind = 'r';
  Id owner;
  std::string comment;
  bool is_invoker = false;
  bool is_barrier = false;
  bool has_row_security = false;
  bool schema_is_usable = false;
  std::vector<Column> columns;
  std::vector<Names> keys;               // The primary one first.
  std::vector<ForeignKey> foreign_keys;  // With those that stand on its partitions.
  std::set<Id> exempt_readers;           // Of our role and the owners of views, those that its policies do not bind.
  std::vector<Policy> policies;          // Those for SELECT.
  std::string definition;
  Reads reads;
  std::set<std::string> functions;  // Signatures of those that it calls, built-in ones aside.
  policy::Lineage lineage;

  bool is_view() const { return kind == 'v' || kind == 'm'; }
  std::string sql_name() const { return quote_name(name); }
  const Column* column(std::string_view wanted) const;
};

struct Relations {
  Id role;  // Ours.
  std::map<Id, Relation> by_id;
  std::map<std::string, Id> ids_by_name;
  // If set, reading does not wait for a lock. These are then read without definitions, CHECKs and policies' conditions.
  std::optional<std::set<Id>> locked;

  // Null for a view that is missing, or that exists only in the catalog.
  const Relation* find(const policy::View& view) const;
  const Relation* find(const policy::Name& name) const;
};

Relations read_relations(database::Connection& connection, const std::vector<Id>& ids, const Progress& progress = {});
Relations read_relations(database::Connection& connection, const policy::Catalog& catalog,
                         const Progress& progress = {});
// Reads more into them. What they hold already stays as it is.
void add_relations(database::Connection& connection, std::vector<Id> ids, Relations& relations,
                   const Progress& progress = {});

}  // namespace admin
