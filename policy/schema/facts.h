// What the database says of the listed views. The validator reads it; the database layer loads it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/error.h"
#include "policy/catalog/catalog.h"
#include "policy/lineage/lineage.h"
#include "policy/schema/protection.h"

namespace policy {

class CheckedSelect;
struct Field;
struct Governed;

// Enough of a value's type to tell whether `(value).name` selects a field or calls a function.
struct Shape {
  enum class Kind { plain, row, rows, unknown };  // `rows` is what unnest turns into rows with fields.

  Kind kind = Kind::plain;
  std::shared_ptr<const std::vector<Field>> fields;
  bool is_anonymous = false;  // Of the type `record`, whose fields PostgreSQL knows only from where it was made.

  static Shape unknown() { return {Kind::unknown}; }
  static Shape row(std::vector<Field> fields);
  static Shape record(std::vector<Field> fields);
  static Shape text_search_vector();
  // As the result of a function, a scalar subquery or a field selection, where a record's fields are lost.
  Shape passed_on() const { return kind == Kind::row && is_anonymous ? unknown() : *this; }
  Shape array() const {
    if (kind == Kind::row && !is_anonymous) return {Kind::rows, fields};
    return is_plain() ? *this : unknown();
  }
  Shape element() const { return kind == Kind::rows ? Shape{Kind::row, fields, is_anonymous} : *this; }
  bool is_plain() const { return kind == Kind::plain; }
};

struct Field {
  std::string name;
  Shape shape;
};

inline Shape Shape::row(std::vector<Field> fields) {
  return {Kind::row, std::make_shared<const std::vector<Field>>(std::move(fields))};
}

inline Shape Shape::record(std::vector<Field> fields) { return {Kind::row, row(std::move(fields)).fields, true}; }

inline Shape Shape::text_search_vector() {
  return {Kind::rows, row({{"lexeme"}, {"positions"}, {"weights"}}).fields, true};
}

// Of a value that is one or the other, as in a UNION.
inline Shape common_shape(const Shape& a, const Shape& b) {
  return a.kind == b.kind && a.fields == b.fields ? a.passed_on() : Shape::unknown();
}

struct Extension {
  std::string name;
  std::string schema;
  bool usable = false;  // Whether the role has USAGE on the schema.

  bool operator==(const Extension&) const = default;
};

// A domain is described as its base type, under its own name.
struct DataType {
  std::string name;
  std::string base_name;        // Without a length, and under any domain.
  bool is_fixed_width = false;  // And narrow, so that its text is short.
  Shape shape;
  std::vector<std::string> enum_values;
  std::vector<Name> own_types;  // It and those that it is made of, unless built in. A statement may cast to them.
  std::vector<Extension> extensions;
};

inline const auto unnamed_type = std::make_shared<const DataType>();

struct ColumnFacts {
  std::string name;
  std::string declared_type;  // With its length.
  std::shared_ptr<const DataType> type = unnamed_type;
  std::string comment;
  bool readable = true;      // A column without a grant is never named to a caller.
  bool is_not_null = false;  // By a constraint, which a view's column never has.
  bool is_indexed = false;   // It leads an index that covers every row.
  bool is_in_primary_key = false;
  bool has_own_collation = false;
  Storage storage;
  // The relation's column that it is; for an entry's `sql`, the one that it passes on unchanged, if any.
  Oid relation = 0;
  int number = 0;
};

// What a column can hold: an enum's values, else those that the catalog lists.
inline const std::vector<std::string>& values_of(const View& view, const ColumnFacts& column) {
  const ColumnNotes* notes = view.notes_on(column.name);
  return column.type->enum_values.empty() && notes != nullptr ? notes->values : column.type->enum_values;
}

struct ViewFacts {
  bool exists = false;
  Oid id = 0;
  bool is_plain_view = false;
  bool is_security_barrier = false;
  bool skips_row_security = false;
  bool skips_it_by_a_view = false;  // And not only because the role is exempt.
  std::string comment;
  std::vector<ColumnFacts> columns;
  bool has_closed_table = false;  // Row-level security lets the role see no row of a table that it reads.
  // What it or a policy calls that looks up names on its caller's search path, spelled for ALTER FUNCTION.
  std::vector<std::string> pathless_functions;
  std::optional<std::int64_t> estimated_rows;  // Of a table that has been analysed.
  std::shared_ptr<const Lineage> lineage;      // Null for a view that exists only in the catalog, or not at all.
  std::shared_ptr<const Governed> governed;    // Of a view with rules, which all the above already obeys.

  bool filters_without_barrier() const { return !is_security_barrier && lineage && lineage->is_filtered; }
};

// A function or operator in a schema that may go on the search path.
struct Overload {
  std::string schema;
  std::string extension;        // Empty for a user's own.
  bool takes_own_type = false;  // One that is not built in.
};

using Overloads = std::unordered_multimap<std::string, Overload>;

template <class Predicate>
bool any_overload(const Overloads& overloads, const std::string& name, Predicate holds) {
  const auto [first, end] = overloads.equal_range(name);
  return std::any_of(first, end, [&](const auto& entry) { return holds(entry.second); });
}

// A function or type under `allow`.
struct AllowedFacts {
  Name id;
  Shape shape;
  std::string result_name;  // Of a function with one named OUT parameter.
  std::vector<Extension> extensions;
};

// What lies outside pg_catalog. Loaded only for a statement that may meet it.
struct OutsideFacts {
  Overloads functions;
  Overloads operators;
  std::vector<AllowedFacts> allowed_functions;
  std::vector<AllowedFacts> allowed_types;
  std::unordered_multimap<std::string, std::string> callables;  // As below, each with its schema.
  std::vector<Name> pathless;  // The allowed functions and operators that depend on their caller's search path.
};

// The facts that one statement needs.
struct DatabaseFacts {
  // Those that it reads, and any that has a type which it names.
  std::unordered_map<const View*, std::shared_ptr<const ViewFacts>> views;
  std::unordered_map<const View*, Protection> protections;  // Of those that it reads.
  std::shared_ptr<const OutsideFacts> outside;
  std::string encoding = "UTF8";  // The database's own.
  // What x.f can reach in pg_catalog: the functions that take one argument, and the types. While it is null, any name
  // is taken for one.
  std::shared_ptr<const std::unordered_set<std::string>> builtin_callables;
  // The schemas that the role searches in psql. Loaded only for a statement that calls a pathless function.
  std::shared_ptr<const std::vector<std::string>> role_path;
};

// What the rewrite needs beyond the facts of a view with rules. Nothing here may reach a caller, but for `refusal`.
struct Governed {
  decltype(DatabaseFacts::views) relations;  // Those behind the view, as they are.
  std::shared_ptr<const OutsideFacts> outside;
  std::vector<std::string> targets;  // For each of its columns, the SQL that selects it.
  std::string rules_sql;  // Rules::statement as validated; empty if it holds none of the administrator's SQL.
  std::vector<Extension> extensions;  // Whose types that SQL uses.
  bool needs_role_path = false;
  bool leaks_tenants = false;

  // If the rules do not fit the database, the view has no columns and is not served.
  std::optional<base::Error> refusal;
  std::string misfit;  // Why, for the administrator.
};

// The type of a column that a bare or qualified name stands for; null if none.
inline const Name* own_type_named(const Name& written, const ColumnFacts& column) {
  const auto found =
      std::ranges::find_if(column.type->own_types, [&](const Name& type) { return written.may_mean(type); });
  return column.readable && found != column.type->own_types.end() ? &*found : nullptr;
}

}  // namespace policy
