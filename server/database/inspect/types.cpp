#include "server/database/inspect/types.h"

#include "base/text.h"
#include "policy/validate/builtins.h"

namespace database {
namespace {

constexpr TypeId first_changeable_type = 10000;

constexpr const char* select_types = R"(
SELECT t.oid AS id, format_type(t.oid, NULL) AS sql_name, t.typtype AS kind, t.typlen BETWEEN 1 AND 64 AS is_fixed_width,
       n.nspname AS schema, t.typname AS name, t.typdelim AS delimiter,
       t.typoutput = 'array_out'::regproc AND t.typtype <> 'd' AS is_array,
       CASE WHEN t.typtype = 'd' THEN t.typbasetype
            WHEN t.typoutput = 'array_out'::regproc THEN t.typelem
            ELSE (SELECT r.rngsubtype FROM pg_range r WHERE t.oid IN (r.rngtypid, r.rngmultitypid)) END AS inner_id
FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
WHERE t.oid = ANY ($1::oid[]))";

// Enums' values, composite types' fields, the extension that a type belongs to, and domains' checks that reach a
// user's own objects.
constexpr const char* select_members = R"(
SELECT enumtypid AS id, 'value' AS kind, enumlabel::text AS name, NULL::oid AS field_type, NULL::name AS schema,
       NULL::boolean AS schema_is_usable, enumsortorder AS position
FROM pg_enum WHERE enumtypid = ANY ($1::oid[])
UNION ALL
SELECT t.oid, 'field', a.attname, a.atttypid, NULL, NULL, a.attnum
FROM pg_type t JOIN pg_attribute a ON a.attrelid = t.typrelid AND a.attnum > 0 AND NOT a.attisdropped
WHERE t.oid = ANY ($1::oid[])
UNION ALL
SELECT d.objid, 'extension', e.extname, NULL, n.nspname, has_schema_privilege(n.oid, 'USAGE'), 0
FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid JOIN pg_namespace n ON n.oid = e.extnamespace
WHERE d.classid = 'pg_type'::regclass AND d.objid = ANY ($1::oid[]) AND d.deptype = 'e'
UNION ALL
SELECT c.contypid, 'own_check', c.conname, NULL, NULL, NULL, 0
FROM pg_constraint c JOIN pg_depend d ON d.classid = 'pg_constraint'::regclass AND d.objid = c.oid AND d.deptype = 'n'
WHERE c.contypid = ANY ($1::oid[])
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = d.refclassid AND objid = d.refobjid AND deptype = 'e')
ORDER BY position)";

struct Definition {
  Type type;
  policy::Name id;
  char kind = 'b';
  bool is_array = false;
  TypeId inner = 0;  // An array's element, a domain's base or a range's subtype.
  std::vector<std::pair<std::string, TypeId>> fields;
};

std::map<TypeId, Definition> read_definitions(Transaction& transaction, const std::vector<std::string>& ids) {
  std::map<TypeId, Definition> definitions;
  for (const Row& row : transaction.query_on_pinned_path(select_types, {array_of(ids)})) {
    const auto id = static_cast<TypeId>(row.number("id"));
    definitions[id] = {.type = {.name = row.text("sql_name"),
                                .base_name = row.text("sql_name"),
                                .encoding = {.scalar = scalar_encoding(id), .delimiter = row.text("delimiter")[0]},
                                .is_fixed_width = row.flag("is_fixed_width")},
                       .id = {row.text("schema"), row.text("name")},
                       .kind = row.text("kind")[0],
                       .is_array = row.flag("is_array"),
                       .inner = row.is_null("inner_id") ? 0 : static_cast<TypeId>(row.number("inner_id"))};
  }
  if (definitions.empty() || definitions.rbegin()->first < first_changeable_type) return definitions;
  for (const Row& row : transaction.query_on_pinned_path(select_members, {array_of(ids)})) {
    Definition& definition = definitions[static_cast<TypeId>(row.number("id"))];
    const std::string kind = row.text("kind");
    const std::string name = row.text("name");
    if (kind == "value") definition.type.enum_values.push_back(name);
    if (kind == "field") definition.fields.emplace_back(name, static_cast<TypeId>(row.number("field_type")));
    if (kind == "own_check") definition.type.is_data = false;
    if (kind == "extension")
      definition.type.extensions.push_back({name, row.text("schema"), row.flag("schema_is_usable")});
  }
  return definitions;
}

void inherit_from(const Type& part, Type& type) {
  for (const policy::Extension& extension : part.extensions) base::add_once(type.extensions, extension);
  for (const policy::Name& name : part.own_types) base::add_once(type.own_types, name);
  type.is_data &= part.is_data;
}

void add_own_name(const Definition& definition, Type& type) {
  if (definition.is_array) return;
  if (definition.id.schema == "pg_catalog") {
    type.is_data &= policy::builtin_types().contains(definition.id.name);
  } else if (type.is_data && !definition.id.name.empty()) {
    type.own_types.push_back(definition.id);
  }
}

Type assemble(const Definition& definition, const TypesById& parts) {
  Type type = definition.type;
  for (const auto& [name, id] : definition.fields) inherit_from(*parts.at(id), type);
  if (definition.inner != 0) inherit_from(*parts.at(definition.inner), type);
  add_own_name(definition, type);

  if (definition.id == policy::Name{"pg_catalog", "tsvector"}) type.shape = policy::Shape::text_search_vector();
  if (definition.kind == 'p') type.shape = policy::Shape::unknown();
  if (definition.kind == 'c') {
    std::vector<policy::Field> fields;
    fields.reserve(definition.fields.size());
    for (const auto& [name, id] : definition.fields) fields.push_back({name, parts.at(id)->shape});
    type.shape = policy::Shape::row(std::move(fields));
  }
  if (definition.inner == 0) return type;

  const Type& inner = *parts.at(definition.inner);
  if (definition.is_array || definition.kind == 'd') {
    type.encoding = definition.is_array ? array_encoding(inner.encoding) : inner.encoding;
    type.shape = definition.is_array ? inner.shape.array() : inner.shape;
    type.enum_values = inner.enum_values;
    if (!definition.is_array) type.base_name = inner.base_name;
  } else if (!inner.shape.is_plain()) {
    type.shape = policy::Shape::unknown();
  }
  return type;
}

}  // namespace

TypesById TypeCache::describe(Transaction& transaction, const std::vector<TypeId>& ids, Moment oldest) {
  TypesById types;
  std::vector<std::string> missing;
  for (const TypeId id : ids) {
    if (types.contains(id)) continue;
    types[id] = known_.find(id, oldest);
    if (!types[id]) missing.push_back(std::to_string(id));
  }
  if (missing.empty()) return types;

  const Moment now = base::Clock::now();
  std::map<TypeId, Definition> definitions = read_definitions(transaction, missing);
  std::vector<TypeId> part_ids;
  for (const auto& [id, definition] : definitions) {
    if (definition.inner != 0) part_ids.push_back(definition.inner);
    for (const auto& field : definition.fields) part_ids.push_back(field.second);
  }
  const TypesById parts = describe(transaction, part_ids, now);
  for (auto& [id, type] : types) {
    // A type dropped since the caller saw it has an empty definition, which reads as text.
    if (!type)
      type = known_.keep(id, assemble(definitions[id], parts), id < first_changeable_type ? Moment::max() : now);
  }
  return types;
}

}  // namespace database
