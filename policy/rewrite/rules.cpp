#include "policy/rewrite/rules.h"

#include <fmt/core.h>

#include <set>
#include <unordered_set>

#include "base/text.h"
#include "policy/parse/expressions.h"
#include "policy/parse/spliced_sql.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

const Name current_setting{"pg_catalog", "current_setting"};

std::shared_ptr<const ParseTree> parse_rule(const std::string& sql) {
  return std::make_shared<ParseTree>(sql, longest_parsable_sql);
}

View bare_relation(const Name& id) { return {.id = id, .name = quote_name(id)}; }

std::string select_rules(const View& view) {
  std::vector<std::string> targets;
  for (const Mask& mask : view.masks) {
    if (!mask.expression.empty()) targets.push_back(enclosed(mask.expression));
  }
  if (!view.sql.empty()) targets.emplace_back("*");
  return fmt::format("SELECT {} FROM {}{}", base::join(targets), rows_of(view),
                     view.where.empty() ? "" : " WHERE " + enclosed(view.where));
}

}  // namespace

RuleReader::RuleReader(const Catalog& catalog, std::vector<View>& views)
    : catalog_(catalog), views_(views), allow_(catalog.allow) {
  base::add_once(allow_.functions, current_setting);
}

std::string RuleReader::read_select(const std::string& sql) { return qualified(parse_rule(sql)); }

// It is parsed with no parentheses around it, so it cannot close those that it gets later.
std::string RuleReader::read_expression(const std::string& sql) {
  constexpr std::string_view lead = "SELECT WHERE ";
  const auto tree = parse_rule(std::string(lead) + sql);
  const Node& select = tree->statements().at(0)["stmt"];
  const auto is_part_of_it = [](const Node& field) {
    return base::is_any_of(field.key(), {"whereClause", "limitOption", "op"});
  };
  if (!std::ranges::all_of(select, is_part_of_it) || ends_in_star(select["whereClause"])) {
    throw Error(Code::syntax_error, "This is more than one expression.");
  }
  return qualified(tree).substr(lead.size());
}

std::string RuleReader::qualified(const std::shared_ptr<const ParseTree>& tree) {
  // Only a Statement can tell a relation from a CTE, so every name is listed for it.
  std::vector<View> candidates;
  for_each_node(tree->statements(), [&](const Node& node) {
    if (node.is("FuncCall")) require_only_the_tenant(node);
    if (!node.is("RangeVar")) return;
    const Name id{schema_of(node), std::string(node["relname"].text())};
    if (std::ranges::count(candidates, id, &View::id) == 0) candidates.push_back(bare_relation(id));
  });
  const Catalog any_relation{.allow = allow_, .views = Views(std::move(candidates))};
  const Statement statement(tree, any_relation);
  if (!statement.parameters.empty()) throw Error(Code::invalid_query, "A view's rules take no parameters.");

  std::vector<Edit> edits;
  for (const auto& [relation, node] : statement.relations) {
    named_.push_back(relation->id);
    if (!(*node)["schemaname"]) edits.push_back(schema_before(node->location(), relation->id.schema));
  }
  return spliced(*tree, std::move(edits)).text();
}

// A bare name is that of the one listed relation which has it, or else in public.
std::string RuleReader::schema_of(const Node& relation) const {
  if (relation["schemaname"]) return std::string(relation["schemaname"].text());
  std::set<std::string> schemas;
  for (const View& view : views_) {
    if (view.sql.empty() && view.id.name == relation["relname"].text()) schemas.insert(view.id.schema);
  }
  return schemas.size() == 1 ? *schemas.begin() : "public";
}

void RuleReader::require_only_the_tenant(const Node& call) const {
  if (!name_in(call["funcname"]).may_mean(current_setting)) return;
  if (base::contains(catalog_.allow.functions, current_setting)) return;
  if (catalog_.tenant && call["args"].at(0)["sval"].string() == catalog_.tenant->setting) return;
  throw Error(Code::function_not_allowed, "Here current_setting can read only the catalog's tenant.setting.");
}

Views RuleReader::ungoverned_views() const {
  std::vector<View> relations;
  std::unordered_set<std::string> names;
  for (const View& view : views_) {
    if (!view.sql.empty()) continue;
    names.insert(relations.emplace_back(bare_relation(view.id)).name);
    // With a `where`, it may be that which keeps tenants apart.
    relations.back().bypasses_rls = view.bypasses_rls && view.where.empty();
  }
  for (const Name& id : named_) {
    if (names.insert(quote_name(id)).second) relations.push_back(bare_relation(id));
  }
  return Views(std::move(relations));
}

std::shared_ptr<const Catalog> RuleReader::finish() {
  auto ungoverned = std::make_shared<const Catalog>(Catalog{.allow = allow_, .views = ungoverned_views()});
  for (View& view : views_) {
    if (!view.has_rules()) continue;
    const View* relation = view.sql.empty() ? &ungoverned->views.require(view.id) : nullptr;
    view.rules =
        std::make_shared<const Rules>(Rules{ungoverned, relation, {parse_rule(select_rules(view)), *ungoverned}});
  }
  return ungoverned;
}

std::vector<RelationUse> not_vouched_for_by(const View& view) {
  const Statement& statement = view.rules->statement;
  std::vector<RelationUse> uses = statement.relations;
  if (!view.bypasses_rls) return uses;
  std::unordered_set<const Node*> of_its_rows;
  for_each_node((*statement.select)["fromClause"], [&](const Node& node) { of_its_rows.insert(&node); });
  std::erase_if(uses, [&](const RelationUse& use) { return of_its_rows.contains(use.node); });
  return uses;
}

const Node& where_of(const View& view) {
  static const Node absent;
  return view.where.empty() ? absent : (*view.rules->statement.select)["whereClause"];
}

void for_each_filter_node(const View& view, const std::function<void(const Node&)>& visit) {
  if (!view.filters_rows()) return;
  const Node& select = *view.rules->statement.select;
  if (!view.sql.empty()) for_each_node(select["fromClause"], visit);
  for_each_node(where_of(view), visit);
}

bool filter_calls(const View& view, const std::vector<Name>& functions) {
  bool calls = false;
  for_each_filter_node(view, [&](const Node& node) {
    const auto is_called = [&](const Name& function) { return name_in(node["funcname"]).may_mean(function); };
    calls |= node.is("FuncCall") && std::ranges::any_of(functions, is_called);
  });
  return calls;
}

std::string rows_of(const View& view) {
  return view.sql.empty() ? view.name : enclosed(view.sql) + ' ' + quote_identifier(view.id.name);
}

std::string enclosed(const std::string& sql) { return '(' + sql + "\n)"; }

bool hashes(const View& view) {
  return std::ranges::any_of(view.masks, [](const Mask& mask) { return mask.expression.empty(); });
}

}  // namespace policy
