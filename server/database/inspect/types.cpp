#include "server/database/inspect/types.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "server/database/inspect/builtin_types.h"

namespace database {
namespace {

// `has_own_check` is for a domain whose check reaches a user's own objects.
constexpr const char* select_types = R"(
WITH RECURSIVE wanted(subject, id) AS (
  SELECT subject, id FROM ({seed}) seed WHERE array_position({known}, id) IS NULL
  UNION
  SELECT w.subject, part.id FROM wanted w, unnest((
    SELECT ARRAY[typbasetype, typelem, typarray, (SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))]
           || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0)
    FROM pg_type t WHERE oid = w.id)) part(id)
  WHERE array_position({known}, part.id) IS NULL AND part.id IS NOT NULL)
SELECT w.subject, t.* FROM wanted w, LATERAL (SELECT
       t.oid AS id, format_type(t.oid, NULL) AS sql_name, t.typtype AS kind, t.typlen BETWEEN 1 AND 64 AS is_fixed_width,
       t.typname AS name, t.typdelim AS delimiter, t.typoutput = 'array_out'::regproc AND t.typtype <> 'd' AS is_array,
       (parse_ident(t.typnamespace::regnamespace::text))[1] AS schema,
       CASE WHEN t.typtype = 'd' THEN t.typbasetype
            WHEN t.typoutput = 'array_out'::regproc THEN t.typelem
            WHEN t.typtype IN ('r', 'm') THEN (SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))
       END AS inner_id,
       to_json(ARRAY(SELECT concat(atttypid, ' ', attname) FROM pg_attribute
                     WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)) AS fields,
       to_json(ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder)) AS enum_values,
       e.extname AS extension, (parse_ident(e.extnamespace::regnamespace::text))[1] AS extension_schema,
       has_schema_privilege(e.extnamespace, 'USAGE') AS extension_is_usable,
       EXISTS (SELECT FROM pg_constraint c, LATERAL (
                 SELECT FROM pg_depend d WHERE classid = 'pg_constraint'::regclass AND objid = c.oid AND deptype = 'n'
                   AND NOT EXISTS (SELECT FROM pg_depend
                                   WHERE classid = d.refclassid AND objid = d.refobjid AND deptype = 'e' OFFSET 0)
                 OFFSET 0) d WHERE c.contypid = t.oid OFFSET 0) AS has_own_check
FROM pg_type t LEFT JOIN pg_extension e ON e.oid =
  (SELECT refobjid FROM pg_depend WHERE classid = 'pg_type'::regclass AND objid = t.oid AND deptype = 'e' LIMIT 1)
WHERE t.oid = w.id OFFSET 0) t)";

struct Definition {
  Type type;
  policy::Name id;
  char kind = 'b';
  bool is_array = false;
  TypeId inner = 0;  // An array's element, a domain's base or a range's subtype.
  std::vector<std::pair<std::string, TypeId>> fields;
};

Definition definition_in(const Row& row) {
  Definition definition{.type = {{row.text("sql_name"), row.text("sql_name"), row.flag("is_fixed_width")},
                                 {.delimiter = row.text("delimiter")[0]}},
                        .id = {row.text("schema"), row.text("name")},
                        .kind = row.text("kind")[0],
                        .is_array = row.flag("is_array"),
                        .inner = row.is_null("inner_id") ? 0 : static_cast<TypeId>(row.number("inner_id"))};
  for (const std::string& field : row.texts("fields")) {
    definition.fields.emplace_back(field.substr(field.find(' ') + 1), static_cast<TypeId>(std::stoul(field)));
  }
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

const TypesById& builtin_types() {
  static const TypesById all = [] {
    TypesById types;
    const auto add = [&](TypeId id, const Definition& definition) {
      const auto part = [&](TypeId element) -> const Type& { return *types.at(element); };
      types.emplace(id, std::make_shared<const Type>(assemble(definition, part)));
    };
    for (const BuiltinType& type : builtin_type_table) {
      const std::string name(type.sql_name.empty() ? type.name : type.sql_name);
      const Encoding encoding{.scalar = type.scalar, .delimiter = type.name == "box" ? ';' : ','};
      add(type.id, {.type = {{name, name, type.width == BuiltinType::fixed}, encoding},
                    .id = {"pg_catalog", std::string(type.name)},
                    .kind = type.name == "record" ? 'p' : 'b'});
      add(type.array_id, {.type = {{name + "[]", name + "[]"}}, .is_array = true, .inner = type.id});
    }
    return types;
  }();
  return all;
}

}  // namespace

std::shared_ptr<const Type> builtin_type(TypeId id) {
  const auto found = builtin_types().find(id);
  return found != builtin_types().end() ? found->second : nullptr;
}

std::string select_types_behind(std::string_view seed) {
  std::string known = "'{0";  // Which stands for no type.
  for (const BuiltinType& type : builtin_type_table) known += fmt::format(",{},{}", type.id, type.array_id);
  known += "}'::oid[]";
  return fmt::format(select_types, fmt::arg("seed", seed), fmt::arg("known", known));
}

TypesById types_from(const std::vector<Row>& rows) {
  std::map<TypeId, Definition> definitions;
  for (const Row& row : rows) definitions[static_cast<TypeId>(row.number("id"))] = definition_in(row);
  TypesById types;
  const std::function<const Type&(TypeId)> assembled = [&](TypeId id) -> const Type& {
    if (const auto definition = definitions.extract(id)) {
      types.emplace(id, std::make_shared<const Type>(assemble(definition.mapped(), assembled)));
    }
    return *type_of(id, types);
  };
  while (!definitions.empty()) assembled(definitions.begin()->first);
  return types;
}

const std::shared_ptr<const Type>& type_of(TypeId id, const TypesById& own) {
  static const auto dropped = std::make_shared<const Type>();
  for (const TypesById* types : {&builtin_types(), &own}) {
    if (const auto found = types->find(id); found != types->end()) return found->second;
  }
  return dropped;
}

}  // namespace database
