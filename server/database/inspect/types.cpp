#include "server/database/inspect/types.h"

#include "base/text.h"

namespace database {
namespace {

constexpr TypeId first_changeable_type = 10000;

constexpr const char* select_types = R"(
SELECT t.oid, format_type(t.oid, NULL), t.typtype, t.typlen BETWEEN 1 AND 64, n.nspname, t.typname, t.typdelim,
       t.typoutput = 'array_out'::regproc AND t.typtype <> 'd',
       CASE WHEN t.typtype = 'd' THEN t.typbasetype
            WHEN t.typoutput = 'array_out'::regproc THEN t.typelem
            ELSE (SELECT r.rngsubtype FROM pg_range r WHERE t.oid IN (r.rngtypid, r.rngmultitypid)) END
FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
WHERE t.oid = ANY ($1::oid[]))";

// Enums' values, composite types' fields, and the extension that a type belongs to.
constexpr const char* select_members = R"(
SELECT enumtypid, 'value', enumlabel::text, NULL, NULL::boolean, enumsortorder FROM pg_enum WHERE enumtypid = ANY ($1::oid[])
UNION ALL
SELECT t.oid, 'field', a.attname, a.atttypid::text, NULL, a.attnum
FROM pg_type t JOIN pg_attribute a ON a.attrelid = t.typrelid AND a.attnum > 0 AND NOT a.attisdropped
WHERE t.oid = ANY ($1::oid[])
UNION ALL
SELECT d.objid, 'extension', e.extname, n.nspname, has_schema_privilege(n.oid, 'USAGE'), 0
FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid JOIN pg_namespace n ON n.oid = e.extnamespace
WHERE d.classid = 'pg_type'::regclass AND d.objid = ANY ($1::oid[]) AND d.deptype = 'e'
ORDER BY 6)";

struct Definition {
  Type type;
  char kind = 'b';
  bool is_array = false;
  TypeId inner = 0;  // An array's element, a domain's base or a range's subtype.
  std::vector<std::pair<std::string, TypeId>> fields;
};

std::map<TypeId, Definition> read_definitions(Transaction& transaction, const std::vector<std::string>& ids) {
  std::map<TypeId, Definition> definitions;
  for (const Row& row : transaction.query(select_types, {array_of(ids)})) {
    const auto id = static_cast<TypeId>(row.number(0));
    definitions[id] = {.type = {.name = row[1],
                                .base_name = row[1],
                                .encoding = {.scalar = scalar_encoding(id), .delimiter = row[6][0]},
                                .is_fixed_width = row.flag(3),
                                .castable_name = {row[4], row[5]}},
                       .kind = row[2][0],
                       .is_array = row.flag(7),
                       .inner = static_cast<TypeId>(row.number(8))};
  }
  if (definitions.empty() || definitions.rbegin()->first < first_changeable_type) return definitions;
  for (const Row& row : transaction.query(select_members, {array_of(ids)})) {
    Definition& definition = definitions[static_cast<TypeId>(row.number(0))];
    if (row[1] == "value") definition.type.enum_values.push_back(row[2]);
    if (row[1] == "field") definition.fields.emplace_back(row[2], static_cast<TypeId>(row.number(3)));
    if (row[1] == "extension") definition.type.extensions.push_back({row[2], row[3], row.flag(4)});
  }
  return definitions;
}

Type assemble(Definition definition, const TypesById& parts) {
  Type& type = definition.type;
  const auto inherit_extensions = [&](const Type& part) {
    for (const policy::Extension& extension : part.extensions) base::add_once(type.extensions, extension);
  };
  if (type.castable_name == policy::Name{"pg_catalog", "tsvector"}) type.shape = policy::Shape::text_search_vector();
  if (definition.kind == 'p') type.shape = policy::Shape::unknown();
  if (definition.kind != 'e' && (definition.kind != 'b' || type.extensions.empty())) type.castable_name = {};
  if (definition.kind == 'c') {
    std::vector<policy::Field> fields;
    for (const auto& [name, id] : definition.fields) {
      fields.push_back({name, parts.at(id)->shape});
      inherit_extensions(*parts.at(id));
    }
    type.shape = policy::Shape::row(std::move(fields));
  }
  if (definition.inner == 0) return type;

  const Type& inner = *parts.at(definition.inner);
  inherit_extensions(inner);
  if (definition.is_array || definition.kind == 'd') {
    type.encoding = definition.is_array ? array_encoding(inner.encoding) : inner.encoding;
    type.shape = definition.is_array ? inner.shape.array() : inner.shape;
    type.enum_values = inner.enum_values;
    if (!definition.is_array) type.base_name = inner.base_name;
    type.castable_name = inner.castable_name;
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
    if (const auto entry = types.emplace(id, nullptr);
        entry.second && !(entry.first->second = known_.find(id, oldest))) {
      missing.push_back(std::to_string(id));
    }
  }
  if (missing.empty()) return types;

  const Moment now = std::chrono::steady_clock::now();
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
