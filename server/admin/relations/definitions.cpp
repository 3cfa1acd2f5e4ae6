#include "server/admin/relations/definitions.h"

#include "base/text.h"
#include "policy/advice/advice.h"
#include "policy/parse/expressions.h"

namespace admin {
namespace {

using policy::Node;
using policy::under_casts;

std::shared_ptr<const policy::ParseTree> parse(const std::string& sql) {
  try {
    return std::make_shared<policy::ParseTree>(sql, policy::longest_parsable_sql);
  } catch (const base::Error&) {
    return std::make_shared<policy::ParseTree>("SELECT", policy::longest_parsable_sql);
  }
}

const Node& select_of(const policy::ParseTree& tree) { return tree.statements().at(0)["stmt"]; }

// The name resolver takes only what a caller may write, and a view may call anything. This one is never run, so its
// functions go on the list, and keywords such as CURRENT_USER become NULL.
std::shared_ptr<const policy::ParseTree> admit(const std::string& definition, policy::Allowances& allow) {
  std::string sql = definition;
  policy::for_each_node(select_of(*parse(definition)), [&](const Node& node) {
    if (node.is("FuncCall")) allow.functions.push_back(policy::name_in(node["funcname"]));
    if (!node.is("SQLValueFunction")) return;
    const auto start = static_cast<std::size_t>(node.location());
    const std::size_t length = sql.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_", start) - start;
    if (node["op"].text().find("TIME") == std::string_view::npos)
      sql.replace(start, length, std::string("NULL").append(length - 4, ' '));
  });
  return parse(sql);
}

// Resolves the definition as if it were a query on the relations behind it, each with its `choice`th key.
void trace(Relation& view, const Relations& relations, std::size_t choice) {
  std::vector<policy::View> inputs;
  for (const auto& [id, columns] : view.reads) {
    const Relation& input = relations.by_id.at(id);
    inputs.push_back({.id = input.name, .name = input.sql_name()});
    if (!input.keys.empty()) inputs.back().key = input.keys[choice < input.keys.size() ? choice : 0];
  }
  policy::Catalog catalog{.views = policy::Views(std::move(inputs))};
  policy::DatabaseFacts known;
  for (const policy::View& input : catalog.views) {
    policy::ViewFacts facts;
    for (const Column& column : relations.find(input)->columns) facts.columns.push_back({.name = column.name});
    known.views[&input] = std::make_shared<policy::ViewFacts>(std::move(facts));
  }
  const policy::Statement statement(admit(view.definition, catalog.allow), catalog);
  const policy::Resolution resolution(statement, catalog, known);
  if (resolution.root().outputs.size() != view.columns.size()) return;

  const policy::BoundStatement bound(resolution);
  for (std::size_t i = 0; i < view.columns.size(); ++i) {
    if (const policy::Origin origin = bound.output(resolution.root(), i).origin) {
      const Column& input = *relations.find(*origin.view)->column(origin.column->name);
      view.columns[i].origin = input.origin;
      if (view.columns[i].values.empty()) view.columns[i].values = input.values;
      if (view.columns[i].comment.empty()) view.columns[i].comment = input.comment;
    }
  }
  Names key;
  for (const std::size_t output : policy::proven_key(resolution)) key.push_back(view.columns[output].name);
  if (!key.empty()) base::add_once(view.keys, std::move(key));
}

void trace_from_below(Relation& view, Relations& relations, std::set<Id>& traced) {
  if (view.definition.empty() || !traced.insert(view.id).second) return;
  std::size_t choices = 1;
  for (const auto& [id, columns] : view.reads) {
    trace_from_below(relations.by_id.at(id), relations, traced);
    choices = std::max(choices, relations.by_id.at(id).keys.size());
  }
  try {
    for (std::size_t choice = 0; choice < choices; ++choice) trace(view, relations, choice);
  } catch (const base::Error&) {
    return;  // Its columns then count as computed.
  }
}

bool has_where(const Node& node) {
  if (node["whereClause"] || node["havingClause"]) return true;
  return !node.is("SubLink") && std::ranges::any_of(node, has_where);
}

bool add_constant(const Node& expression, Names& values) {
  const Node& constant = under_casts(expression);
  // PostgreSQL prints a negative number in quotes, so an integer that the parser left out is zero.
  if (constant["ival"]) values.push_back(std::to_string(constant["ival"]["ival"].number()));
  if (constant["sval"]) values.emplace_back(constant["sval"].string());
  if (constant["fval"]) values.emplace_back(constant["fval"]["fval"].text());
  return constant["ival"] || constant["sval"] || constant["fval"];
}

bool add_listed_values(const Node& condition, Names& values) {
  if (condition["boolop"].text() == "OR_EXPR") {
    return std::ranges::all_of(condition["args"], [&](const Node& part) { return add_listed_values(part, values); });
  }
  if (condition["nulltesttype"].text() == "IS_NULL") return true;
  if (!condition.is("A_Expr") || condition["name"].last_name() != "=" ||
      !policy::without_casts(condition["lexpr"]).is("ColumnRef"))
    return false;
  if (condition["kind"].text() == "AEXPR_OP") return add_constant(condition["rexpr"], values);
  const Node& elements = under_casts(condition["rexpr"])["elements"];
  return condition["kind"].text() == "AEXPR_OP_ANY" && elements &&
         std::ranges::all_of(elements, [&](const Node& element) { return add_constant(element, values); });
}

bool holds_always(const Node& condition) {
  if (condition["boolop"].text() == "OR_EXPR") return std::ranges::any_of(condition["args"], holds_always);
  if (condition["boolop"].text() == "AND_EXPR") return std::ranges::all_of(condition["args"], holds_always);
  const auto pairs = policy::equated(condition);
  return condition["boolval"]["boolval"] || (pairs.size() == 1 && are_alike(*pairs[0].first, *pairs[0].second));
}

}  // namespace

void trace_views(Relations& relations) {
  std::set<Id> traced;
  for (auto& [id, relation] : relations.by_id) trace_from_below(relation, relations, traced);
}

bool filters_rows(const Relation& view) { return has_where(select_of(*parse(view.definition))); }

Names values_listed_by(const std::string& condition) {
  Names values;
  return add_listed_values(select_of(*parse("SELECT WHERE " + condition))["whereClause"], values) ? values : Names();
}

std::pair<std::string, Names> texts_listed_by(const std::string& condition) {
  const auto tree = parse("SELECT WHERE " + condition);
  const Node& in = select_of(*tree)["whereClause"];
  if (in["kind"].text() != "AEXPR_IN" || in["name"].last_name() != "=" || !in["lexpr"].is("ColumnRef")) return {};
  Names texts;
  for (const Node& item : in["rexpr"]["items"]) {
    if (!item["sval"] || !add_constant(item, texts)) return {};
  }
  return {std::string(in["lexpr"]["fields"].last_name()), texts};
}

bool is_always_true(const std::string& condition) {
  return holds_always(select_of(*parse("SELECT WHERE " + condition))["whereClause"]);
}

std::set<std::string> columns_compared_with(const std::string& condition, const policy::TenantFilter& tenant) {
  std::set<std::string> columns;
  policy::for_each_node(select_of(*parse("SELECT WHERE " + condition))["whereClause"],
                        [&](const Node& part) { columns.merge(tenant.columns_compared_by(part)); });
  return columns;
}

}  // namespace admin
