#include "server/database/inspect/types.h"

#include <fmt/format.h>

#include "base/text.h"
#include "policy/validate/builtins.h"

namespace database {
namespace {

// Of the type t. `has_own_check` is for a domain whose check reaches a user's own objects.
constexpr const char* type_columns = R"(
  t.oid AS id, format_type(t.oid, NULL) AS sql_name, t.typtype AS kind, t.typlen BETWEEN 1 AND 64 AS is_fixed_width,
  t.typname AS name, t.typdelim AS delimiter, t.typoutput = 'array_out'::regproc AND t.typtype <> 'd' AS is_array,
  (SELECT nspname FROM pg_namespace WHERE oid = t.typnamespace) AS schema,
  CASE WHEN t.typtype = 'd' THEN t.typbasetype
       WHEN t.typoutput = 'array_out'::regproc THEN t.typelem
       WHEN t.typtype IN ('r', 'm') THEN (SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))
  END AS inner_id,
  CASE WHEN t.typtype = 'c' THEN
    (SELECT json_agg(atttypid || ' ' || attname ORDER BY attnum) FROM pg_attribute
     WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped) END AS fields)";

constexpr const char* select_changeable_types = R"(
WITH RECURSIVE wanted(subject, id) AS (
  SELECT subject, id FROM ({seed}) seed WHERE id >= 10000
  UNION
  SELECT w.subject, part.id FROM wanted w, LATERAL (SELECT * FROM pg_type WHERE oid = w.id OFFSET 0) t, unnest(
    ARRAY[t.typbasetype, t.typelem, t.typarray, (SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))]
    || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0)) part(id)
  WHERE part.id >= 10000)
SELECT w.subject, {columns},
       (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid) AS enum_values,
       e.extname AS extension, (SELECT nspname FROM pg_namespace WHERE oid = e.extnamespace) AS extension_schema,
       has_schema_privilege(e.extnamespace, 'USAGE') AS extension_is_usable,
       EXISTS (SELECT FROM pg_constraint c, LATERAL (
                 SELECT FROM pg_depend d WHERE classid = 'pg_constraint'::regclass AND objid = c.oid AND deptype = 'n'
                   AND NOT EXISTS (SELECT FROM pg_depend
                                   WHERE classid = d.refclassid AND objid = d.refobjid AND deptype = 'e' OFFSET 0)
                 OFFSET 0) d WHERE c.contypid = t.oid OFFSET 0) AS has_own_check
FROM wanted w CROSS JOIN LATERAL (SELECT * FROM pg_type WHERE oid = w.id OFFSET 0) t
LEFT JOIN pg_extension e ON e.oid =
  (SELECT refobjid FROM pg_depend WHERE classid = 'pg_type'::regclass AND objid = t.oid AND deptype = 'e' LIMIT 1))";

constexpr TypeId first_changeable_type = 10000;

struct Definition {
  Type type;
  policy::Name id;
  char kind = 'b';
  bool is_array = false;
  TypeId inner = 0;  // An array's element, a domain's base or a range's subtype.
  std::vector<std::pair<std::string, TypeId>> fields;
};

Definition definition_in(const Row& row) {
  const auto id = static_cast<TypeId>(row.number("id"));
  Definition definition{.type = {.name = row.text("sql_name"),
                                 .base_name = row.text("sql_name"),
                                 .encoding = {.scalar = scalar_encoding(id), .delimiter = row.text("delimiter")[0]},
                                 .is_fixed_width = row.flag("is_fixed_width")},
                        .id = {row.text("schema"), row.text("name")},
                        .kind = row.text("kind")[0],
                        .is_array = row.flag("is_array"),
                        .inner = row.is_null("inner_id") ? 0 : static_cast<TypeId>(row.number("inner_id"))};
  for (const std::string& field : row.texts("fields")) {
    definition.fields.emplace_back(field.substr(field.find(' ') + 1), static_cast<TypeId>(std::stoul(field)));
  }
  if (id < first_changeable_type) return definition;
  definition.type.enum_values = row.texts("enum_values");
  definition.type.is_data = !row.flag("has_own_check");
  if (!row.is_null("extension")) {
    definition.type.extensions = {
        {row.text("extension"), row.text("extension_schema"), row.flag("extension_is_usable")}};
  }
  return definition;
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
  } else if (type.is_data) {
    type.own_types.push_back(definition.id);
  }
}

Type assemble(const Definition& definition, const std::function<const Type&(TypeId)>& part) {
  Type type = definition.type;
  for (const auto& [name, id] : definition.fields) inherit_from(part(id), type);
  if (definition.inner != 0) inherit_from(part(definition.inner), type);
  add_own_name(definition, type);

  if (definition.id == policy::Name{"pg_catalog", "tsvector"}) type.shape = policy::Shape::text_search_vector();
  if (definition.kind == 'p') type.shape = policy::Shape::unknown();
  if (definition.kind == 'c') {
    std::vector<policy::Field> fields;
    fields.reserve(definition.fields.size());
    for (const auto& [name, id] : definition.fields) fields.push_back({name, part(id).shape});
    type.shape = policy::Shape::row(std::move(fields));
  }
  if (definition.inner == 0) return type;

  const Type& inner = part(definition.inner);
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

std::string select_builtin_types() {
  return fmt::format("SELECT {} FROM pg_type t WHERE t.oid < {}", type_columns, first_changeable_type);
}

std::string select_types_behind(std::string_view seed) {
  return fmt::format(select_changeable_types, fmt::arg("seed", seed), fmt::arg("columns", type_columns));
}

TypesById types_from(const std::vector<Row>& rows, const TypesById& builtin) {
  std::map<TypeId, Definition> definitions;
  for (const Row& row : rows) definitions[static_cast<TypeId>(row.number("id"))] = definition_in(row);
  TypesById types;
  const std::function<const Type&(TypeId)> assembled = [&](TypeId id) -> const Type& {
    if (const auto definition = definitions.extract(id)) {
      types.emplace(id, std::make_shared<const Type>(assemble(definition.mapped(), assembled)));
    }
    return type_of(id, types, builtin);
  };
  while (!definitions.empty()) assembled(definitions.begin()->first);
  return types;
}

const Type& type_of(TypeId id, const TypesById& own, const TypesById& builtin) {
  static const Type dropped;
  const TypesById& types = id < first_changeable_type && !builtin.empty() ? builtin : own;
  const auto found = types.find(id);
  return found != types.end() ? *found->second : dropped;
}

}  // namespace database
