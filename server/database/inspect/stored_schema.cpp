#include "server/database/inspect/stored_schema.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/words.h"
#include "server/database/inspect/sql_parts.h"

namespace database {
namespace {

// Of a table's partitions, which may be thousands, only their names, own indexes and generated columns matter.
constexpr const char* select_schema = R"(
WITH RECURSIVE reach(subject, id, way) AS (
  SELECT subject, id, way FROM ({seed}) seed
  UNION
  SELECT r.subject, next.* FROM reach r, LATERAL (
    SELECT refobjid, CASE refclassid WHEN 'pg_class'::regclass THEN 'read' WHEN 'pg_proc'::regclass THEN 'function'
                                     WHEN 'pg_operator'::regclass THEN 'operator' ELSE 'other' END
    FROM {uses} WHERE classid <> 'pg_class'::regclass OR refclassid = 'pg_extension'::regclass
    {follow_further}
    {referenced}
    OFFSET 0) next)
SELECT r.subject, r.id, r.way, {function_or_type} LEFT JOIN LATERAL (
  SELECT (parse_ident(c.relnamespace::regnamespace::text))[1] AS schema, c.relname AS name, c.relkind AS kind,
         c.relhassubclass AS has_children, to_json(c.reloptions) AS options, c.relrowsecurity AS has_row_security, row_security_active(c.oid) AS binds_role,
         {policy_digests} AS policy_digests,
         {is_distributed} AS is_distributed, CASE r.way WHEN 'read' THEN {stamp}::text END AS stamp,
         (SELECT ev_action::text FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '1') AS definition,
         CASE WHEN {columns_matter} THEN to_json(ARRAY(
           SELECT unnest(ARRAY[concat(CASE WHEN NOT attisdropped THEN attname END), concat(
             atttypid, ' ', attgenerated <> '', ' ', attgenerated = 'v', ' ', has_column_privilege(attrelid, attnum, 'SELECT') IS TRUE, ' ', attnotnull, ' ',
             attcollation NOT IN (0, 100), ' ', format_type(atttypid, atttypmod))])
           FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum)) END AS columns,
         {generations} AS generations,
         CASE WHEN r.way IN ('read', 'descendant') THEN to_json(ARRAY(
           SELECT concat(indisprimary, ' ', indisunique, ' ', indpred IS NOT NULL, ' ', (pg_index_has_property(indexrelid, 'index_scan')
                         AND NOT pg_index_column_has_property(indexrelid, 1, 'orderable')) IS TRUE, ' ', indnkeyatts, ' ', indnatts, ' ', indkey, ' ', indoption, ' ', indexrelid::regclass)
           FROM pg_index WHERE {is_own_index} AND indisvalid ORDER BY indexrelid)) END AS indexes,
         {partition_key} AS partition_key,
         array_to_string(ARRAY(SELECT unnest(stxkeys) FROM pg_statistic_ext WHERE stxrelid = c.oid AND 'm' = ANY (stxkind) ORDER BY 1), ' ') AS joint_statistics,
         CASE WHEN r.way <> 'descendant' THEN to_json(ARRAY(
           SELECT concat(polpermissive, ' ', 0 = ANY (polroles), ' ', 0 = ANY (polroles) OR EXISTS (
                    SELECT FROM unnest(polroles) role WHERE pg_has_role(role, 'USAGE')), ' ', polqual)
           FROM pg_policy WHERE polrelid = c.oid AND polcmd IN ('r', '*') AND polqual IS NOT NULL
           ORDER BY polname)) END AS policies,
         {conditions_for_writes} AS conditions_for_writes,
         array_to_string(ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid ORDER BY 1), ' ') AS parents,
         to_json(ARRAY(
           SELECT concat(confrelid, ' ', array_to_string(conkey, ' ')) FROM pg_constraint
           WHERE conrelid = c.oid AND (r.way <> 'descendant' OR conparentid = 0)
             AND (contype = 'f' OR contype = 'n' AND (connoinherit OR NOT convalidated)) ORDER BY oid)) AS constraints
  FROM pg_class c WHERE c.oid = r.id AND r.way IN ('read', 'referenced', 'ancestor', 'descendant') OFFSET 0) c ON true
WHERE r.id <> 0)";

constexpr const char* further_parts = R"( AND r.way = 'read'
  UNION ALL SELECT tableoid, oid FROM pg_policy WHERE polrelid = r.id AND r.way IN ('read', 'referenced')
  UNION ALL SELECT CASE r.way WHEN 'read' THEN 'pg_class'::regclass WHEN 'function' THEN 'pg_proc' END, r.id)";

// A function's body leaves no dependencies if it is text, so what it names is looked up by name. That is in any
// schema, unless there is one such for each of many tenants: then in those that it or a search path names.
constexpr const char* follow_further = R"(
    UNION ALL SELECT inhparent, 'ancestor' FROM pg_inherits WHERE inhrelid = r.id AND r.way IN ('read', 'ancestor', 'descendant')
    UNION ALL SELECT inhparent, 'referenced' FROM pg_inherits WHERE inhrelid = r.id AND r.way = 'referenced'
    UNION ALL SELECT inhrelid, 'descendant' FROM pg_inherits WHERE inhparent = r.id AND r.way IN ('read', 'descendant')
                                                               AND (SELECT relhassubclass FROM pg_class WHERE oid = r.id)
    UNION ALL SELECT refobjid, 'function' FROM pg_attrdef d JOIN pg_depend ON classid = d.tableoid AND objid = d.oid
              WHERE adrelid = r.id AND r.way IN ('read', 'descendant') AND refclassid = 'pg_proc'::regclass AND adbin::text LIKE '%{{VAR %'
    UNION ALL SELECT oprcode::oid, 'function' FROM pg_operator WHERE oid = r.id AND r.way = 'operator'
    UNION ALL SELECT atttypid, 'type' FROM pg_attribute WHERE attrelid = r.id AND atttypid >= 16384 AND r.way = 'read'
    UNION ALL SELECT greatest({inner_type}, typrelid), CASE typrelid WHEN 0 THEN 'type' ELSE 'read' END
              FROM pg_type WHERE oid = r.id AND r.way = 'type'
    UNION ALL SELECT named.id, named.way
              FROM (SELECT pronamespace, (regexp_split_to_array(text, '\W+') || regexp_split_to_array(text, '[\x01-#%-/:-@[-^`{{-\x7f]+')
                                          || string_to_array(prosrc, '"'))::name[]
                    FROM pg_proc, concat_ws(' ', prosrc, lower(prosrc), proconfig, pg_get_userbyid(proowner), current_user, 'public',
                                            (SELECT reset_val FROM pg_settings WHERE name = 'search_path')) text
                    WHERE oid = r.id AND r.way = 'function' AND prolang NOT IN {compiled} OFFSET 0) f(home, words), LATERAL (
                SELECT *, count(*) OVER (PARTITION BY name) FROM (
                  SELECT oid, 'read', relnamespace, relname FROM pg_class WHERE relname = ANY (words) AND relkind IN ('r', 'p', 'f', 'v', 'm')
                  UNION ALL SELECT oid, 'function', pronamespace, proname FROM pg_proc WHERE proname = ANY (words)) o(id, way, schema, name)
                WHERE id >= 16384) named
              WHERE count <= 20 OR schema = home OR (parse_ident(schema::regnamespace::text))[1]::name = ANY (words))";

constexpr const char* inner_type =
    "greatest(typelem, typbasetype, (SELECT rngsubtype FROM pg_range WHERE r.id IN (rngtypid, rngmultitypid)))";

constexpr const char* function_or_type =
    R"((SELECT oprname FROM pg_operator WHERE oid = r.id AND r.way = 'operator') AS operator,
(SELECT proname FROM pg_proc WHERE oid = r.id AND r.way = 'function' AND prolang IN {compiled}) AS compiled_function, t.*, f.*, c.*
FROM reach r LEFT JOIN LATERAL (
  SELECT {inner_type} AS inner_type, typrelid AS row_relation FROM pg_type
  WHERE oid = r.id AND r.way = 'type' OFFSET 0) t ON true LEFT JOIN LATERAL (
  SELECT (parse_ident(pronamespace::regnamespace::text))[1] AS function_schema, proname AS function, prosecdef AS is_definer,
         prosqlbody IS NOT NULL AS has_standard_body, coalesce(prosqlbody::text, prosrc) AS body,
         concat(proconfig) ~ '[{{,]"?(\w+\.[\w.]+|role|session_authorization)=' AS has_custom_setting,
         strpos(concat(proconfig), 'enable_') > 0 AS has_planner_switch
  FROM pg_proc WHERE oid = r.id AND r.way = 'function' AND prolang NOT IN {compiled} OFFSET 0) f ON true)";

constexpr const char* no_function_or_type =
    R"(NULL AS operator, NULL AS compiled_function, NULL AS inner_type, NULL AS row_relation, NULL AS function_schema,
NULL AS function, NULL AS is_definer, NULL AS has_standard_body, NULL AS body, NULL AS has_custom_setting,
NULL AS has_planner_switch, c.* FROM reach r)";

// Not a partition's share of its parent's index, which is known from there.
constexpr const char* is_own_index =
    "indrelid = c.oid AND (r.way = 'read' OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid OFFSET "
    "0))";

constexpr const char* columns_matter =
    R"(r.way <> 'descendant' OR NOT c.relispartition OR EXISTS (SELECT FROM pg_index WHERE {})
  OR EXISTS (SELECT FROM pg_attrdef WHERE adrelid = c.oid AND adbin::text LIKE '%{{VAR %' OFFSET 0))";

constexpr const char* is_distributed = R"(EXISTS (
  SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'n' AND refclassid = 'pg_extension'::regclass
    AND pg_describe_object(refclassid, refobjid, 0) LIKE '%citus%' OFFSET 0))";

constexpr const char* generations = R"(to_json(ARRAY(
  SELECT concat(adnum, ' ', adbin) FROM pg_attrdef WHERE adrelid = c.oid AND adbin::text LIKE '%{VAR %' ORDER BY adnum)))";

// Columns go by their names, since a partition may number them otherwise.
constexpr const char* policy_digests =
    R"(CASE WHEN c.relrowsecurity AND (c.relhassubclass OR r.way = 'descendant' OR EXISTS (
  SELECT FROM pg_inherits WHERE inhrelid = c.oid)) THEN to_json(ARRAY(
  SELECT concat(polpermissive, ' ', polqual::text LIKE '{CONST %[ 1 %', ' ', hashtextextended(concat(
    regexp_replace(polqual::text, ':(\w*location|list_start|list_end|varattno\w*|relid) -?\d+', '', 'g'), ARRAY(
      SELECT concat(nullif(refobjid, c.oid), '.', attname) FROM pg_depend LEFT JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
      WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'n' ORDER BY 1)), 0))
  FROM pg_policy p WHERE polrelid = c.oid AND polcmd IN ('r', '*') AND polqual IS NOT NULL AND (0 = ANY (polroles) OR EXISTS (
    SELECT FROM unnest(polroles) role WHERE pg_has_role(role, 'USAGE'))) ORDER BY 1)) END)";

constexpr const char* conditions_for_writes = R"(CASE r.way WHEN 'read' THEN to_json(ARRAY(
  SELECT tree FROM pg_policy, unnest(ARRAY[CASE WHEN polcmd NOT IN ('r', '*') THEN polqual::text END, polwithcheck::text]) tree
  WHERE polrelid = c.oid AND tree IS NOT NULL ORDER BY polname, tree)) END)";

constexpr const char* partition_key = "(SELECT partattrs::text FROM pg_partitioned_table WHERE partrelid = c.oid)";

// As far as the first table that says whose its rows are.
constexpr const char* follow_foreign_keys = R"(
    UNION ALL SELECT confrelid, 'referenced' FROM pg_constraint
              WHERE conrelid = r.id AND contype = 'f' AND conparentid = 0 AND r.way IN ('read', 'referenced', 'ancestor', 'descendant')
                AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = r.id AND attname = ANY (${}::name[]) OFFSET 0))";

// The parts of a text that the query above has joined with spaces. The last may have spaces of its own.
class Words {
 public:
  explicit Words(std::string text) : text_(std::move(text)) {}

  bool is_empty() const { return at_ >= text_.size(); }
  bool flag() { return word() == "t"; }
  std::int64_t number() { return std::stoll(word()); }
  std::string rest() const { return text_.substr(std::min(at_, text_.size())); }
  std::vector<std::int64_t> numbers() {
    std::vector<std::int64_t> all;
    while (!is_empty()) all.push_back(number());
    return all;
  }

 private:
  std::string word() {
    const std::size_t start = std::exchange(at_, std::min(text_.find(' ', at_), text_.size()) + 1);
    return text_.substr(start, at_ - 1 - start);
  }

  std::string text_;
  std::size_t at_ = 0;
};

// A text that points at a unique column may well be an address.
bool is_type_of_keys(policy::Oid type) {
  const std::shared_ptr<const Type> builtin = builtin_type(static_cast<TypeId>(type));
  return builtin && base::is_any_of(builtin->name, {"smallint", "integer", "bigint", "uuid"});
}

// The usual types of a GiST index, for which the server writes no comparison.
bool is_never_compared(std::string_view type) {
  const base::Words words(type.substr(0, type.find('(')));
  return words.last().ends_with("range") ||
         base::is_any_of(words.last(), {"geometry", "geography", "point", "box", "polygon", "tsvector", "ltree"});
}

void add_columns(const Row& row, policy::StoredRelation& relation) {
  std::vector<policy::StoredColumn>& columns = relation.columns;
  const std::vector<std::string> texts = row.texts("columns");  // Two for each.
  for (std::size_t i = 0; i + 1 < texts.size(); i += 2) {
    Words words(texts[i + 1]);
    policy::StoredColumn& column = columns.emplace_back();
    column.name = texts[i];
    column.type = words.number();
    column.is_generated = words.flag();
    column.is_virtual = words.flag();
    column.is_readable = words.flag();
    column.is_not_null = words.flag();
    column.has_own_collation = words.flag();
    column.declared_type = words.rest();
  }
  policy::StoredColumn expression;  // Has the number 0 in an index or a partition key.
  const auto numbered = [&](std::int64_t number) -> policy::StoredColumn& {
    const auto index = static_cast<std::size_t>(number - 1);
    return index < columns.size() ? columns[index] : expression;
  };
  for (const std::string& text : row.texts("generations")) {
    Words words(text);
    policy::StoredColumn& column = numbered(words.number());
    column.generation = words.rest();
  }
  // Foreign keys; and with no target, each NOT NULL that is NOT VALID or does not bind the table's children.
  for (const std::string& text : row.texts("constraints")) {
    Words words(text);
    const policy::Oid target = words.number();
    if (target != 0) relation.referenced.push_back(target);
    for (const std::int64_t number : words.numbers()) {
      policy::StoredColumn& column = numbered(number);
      column.is_not_null &= target != 0;
      column.references_a_table |= target != 0;
      column.is_foreign_key |= target != 0 && is_type_of_keys(column.type);
    }
  }
  for (const std::string& text : row.texts("indexes")) {
    Words words(text);
    policy::StoredIndex index{.is_primary = words.flag(), .is_unique = words.flag(), .is_partial = words.flag()};
    const bool is_unordered = words.flag();
    const std::int64_t keys = words.number();
    const std::int64_t all = words.number();
    for (std::int64_t i = 0; i < all; ++i) {
      const policy::StoredColumn& column = numbered(words.number());
      if (i == 0) {
        index.is_on_key =
            (index.is_primary && is_type_of_keys(column.type)) || column.is_foreign_key || column.name == "id";
      }
      index.has_accidental_order |= is_unordered && !is_never_compared(column.declared_type);
      index.keys.push_back(column.name);
    }
    index.keys.resize(static_cast<std::size_t>(keys));
    for (const std::string& key : index.keys) {
      if (words.number() % 2 == 1) index.descending_keys.push_back(key);
    }
    index.includes_more = all > keys;
    index.name = policy::parse_name(words.rest()).value_or(policy::Name()).name;
    relation.indexes.push_back(std::move(index));
  }
  for (const std::int64_t number : Words(row.text("partition_key")).numbers()) numbered(number).is_partition_key = true;
  for (const std::int64_t number : Words(row.text("joint_statistics")).numbers())
    relation.has_joint_statistics = numbered(number).has_joint_statistics = true;
}

// An option's value is kept as it was typed: any start of true, yes or on, or 1.
bool is_on(std::string_view option, const Row& relation) {
  return std::ranges::any_of(relation.texts("options"), [&](const std::string& text) {
    if (!text.starts_with(option)) return false;
    const std::string value = base::ascii_lower(text.substr(option.size()));
    return value == "on" || value.find_first_of("ty1") == 0;
  });
}

policy::StoredRelation relation_in(const Row& row) {
  policy::StoredRelation relation{.name = {row.text("schema"), row.text("name")},
                                  .kind = row.text("kind")[0],
                                  .is_invoker = is_on("security_invoker=", row),
                                  .is_barrier = is_on("security_barrier=", row),
                                  .has_row_security = row.flag("has_row_security"),
                                  .is_distributed = row.flag("is_distributed"),
                                  .binds_role = row.flag("binds_role"),
                                  .definition = row.text("definition"),
                                  .conditions_for_writes = row.texts("conditions_for_writes"),
                                  .parents = Words(row.text("parents")).numbers()};
  add_columns(row, relation);
  for (const std::string& text : row.texts("policies")) {
    Words words(text);
    relation.policies.push_back({.is_permissive = words.flag(),
                                 .is_for_all_roles = words.flag(),
                                 .applies_to_role = words.flag(),
                                 .condition = words.rest()});
  }
  for (const std::string& text : row.texts("policy_digests")) {
    Words words(text);
    policy::PolicyDigests& digests = relation.policy_digests;
    const bool is_permissive = words.flag();
    const bool is_true = words.flag();
    digests.admits_all |= is_permissive && is_true;
    if (is_permissive || !is_true) (is_permissive ? digests.permissive : digests.restrictive).insert(words.number());
  }
  return relation;
}

// Its policies bind the role, one is for the role, and none shuts it out.
bool lets_role_read(const policy::StoredRelation& table) {
  const auto may_admit = [](const policy::StoredPolicy& policy) {
    const bool is_false = policy.condition.starts_with("{CONST ") && policy.condition.ends_with(" 0 0 0 0 0 0 0 0 ]}");
    return policy.is_permissive && !is_false;
  };
  return table.binds_role && std::ranges::any_of(table.policies, &policy::StoredPolicy::applies_to_role) &&
         std::ranges::all_of(table.policies, may_admit);
}

}  // namespace

FactQuery query_about_schema_behind(std::string_view seed, Parameters parameters, const TenantNames& tenant) {
  std::string referenced;
  if (!tenant.columns.empty()) {
    parameters.emplace_back(array_of({tenant.columns.begin(), tenant.columns.end()}));
    referenced = fmt::format(follow_foreign_keys, parameters.size());
  }
  const auto filled = [](const char* part) {
    return fmt::format(fmt::runtime(part), fmt::arg("compiled", compiled_languages),
                       fmt::arg("inner_type", inner_type));
  };
  const auto sql_for = [&](Extent extent) {
    const auto either = [&](const std::string& full, const std::string& brief) {
      return extent == Extent::full ? full : brief;
    };
    return fmt::format(select_schema, fmt::arg("seed", seed), fmt::arg("referenced", referenced),
                       fmt::arg("uses", uses_of(select_rule_of("r.id") + further_parts)),
                       fmt::arg("stamp", stamp_of_relation),
                       fmt::arg("is_distributed", either(is_distributed, "false")),
                       fmt::arg("policy_digests", either(policy_digests, "NULL::json")),
                       fmt::arg("conditions_for_writes", tenant.in_writes_too ? conditions_for_writes : "NULL::json"),
                       fmt::arg("generations", either(generations, "'[]'::json")),
                       fmt::arg("follow_further", either(filled(follow_further), "")),
                       fmt::arg("function_or_type", either(filled(function_or_type), no_function_or_type)),
                       fmt::arg("is_own_index", either(is_own_index, "indrelid = c.oid")),
                       fmt::arg("columns_matter", either(fmt::format(columns_matter, is_own_index), "true")),
                       fmt::arg("partition_key", either(partition_key, "NULL")));
  };
  return {.sql = sql_for(Extent::full), .parameters = std::move(parameters), .brief_sql = sql_for(Extent::brief)};
}

bool is_plain(const std::vector<Row>& rows) {
  bool has_row_security = false;
  bool has_owners_view = false;
  for (const Row& row : rows) {
    if (!base::is_any_of(row.text("way"), {"read", "referenced"}) || row.is_null("name")) return false;
    const policy::StoredRelation relation = relation_in(row);
    if ((relation.kind != 'r' && relation.kind != 'v') || row.flag("has_children") || !relation.parents.empty())
      return false;
    if (row.text("way") != "read") continue;
    if (std::ranges::any_of(relation.columns, [](const auto& column) {
          return column.is_generated || (!column.name.empty() && !builtin_type(static_cast<TypeId>(column.type)));
        }))
      return false;
    if (relation.has_row_security && !lets_role_read(relation)) return false;
    has_row_security |= relation.has_row_security;
    has_owners_view |= relation.kind == 'v' && !relation.is_invoker;
  }
  return !has_row_security || !has_owners_view;
}

policy::StoredSchema schema_in(const std::vector<Row>& rows, const TenantNames& tenant) {
  policy::StoredSchema schema{.tenant_setting = tenant.setting, .may_have_tenants = !tenant.columns.empty()};
  for (const Row& row : rows) {
    const policy::Oid id = row.number("id");
    if (!row.is_null("operator")) schema.operators[id] = row.text("operator");
    if (!row.is_null("compiled_function")) schema.compiled_functions[id] = row.text("compiled_function");
    if (!row.is_null("inner_type")) {
      if (const policy::Oid inner = row.number("inner_type")) schema.inner_types[id] = inner;
      if (const policy::Oid relation = row.number("row_relation")) schema.row_types[id] = relation;
    }
    if (!row.is_null("function")) {
      schema.functions[id] = {{row.text("function_schema"), row.text("function")},
                              row.flag("is_definer"),
                              row.flag("has_standard_body"),
                              row.text("body"),
                              row.flag("has_custom_setting"),
                              row.flag("has_planner_switch")};
    }
    if (row.is_null("name")) continue;
    // A relation that is reached in several ways has the most to say where it is read.
    if (row.text("way") == "read" || schema.relations[id].columns.empty()) schema.relations[id] = relation_in(row);
    policy::StoredRelation& relation = schema.relations[id];
    if (const policy::View* entry = tenant.views != nullptr ? tenant.views->entry_for(relation.name) : nullptr)
      relation.declared_keys = entry->keys();
  }
  return schema;
}

Stamps stamps_in(const std::vector<Row>& rows) {
  Stamps stamps;
  for (const Row& row : rows) {
    if (row.text("way") == "read" && !row.is_null("name")) stamps.emplace(row.id("id"), row.text("stamp"));
  }
  return stamps;
}

}  // namespace database
