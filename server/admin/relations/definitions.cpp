#include "server/admin/relations/definitions.h"

#include "base/text.h"
#include "policy/advice/advice.h"
#include "policy/parse/expressions.h"
#include "policy/parse/spliced_sql.h"

namespace admin {
namespace {

using policy::Expr;
using policy::Node;
using Kind = Expr::Kind;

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
  policy::Edits edits(definition, policy::longest_parsable_sql);
  policy::for_each_node(select_of(*parse(definition)), [&](const Node& node) {
    if (node.is("FuncCall")) allow.functions.push_back(policy::name_in(node["funcname"]));
    if (node.is("SQLValueFunction") && node["op"].text().find("TIME") == std::string_view::npos)
      edits.replace(edits.token_at(node), edits.token_at(node) + 1, policy::SplicedSql().add("NULL ", node));
  });
  return parse(edits.result().text());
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
  for (const std::size_t output : policy::proven_key(bound)) key.push_back(view.columns[output].name);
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

struct Condition {
  explicit Condition(const std::string& sql) : tree(parse("SELECT WHERE " + sql)) {}

  std::shared_ptr<const policy::ParseTree> tree;
  const Node& node = select_of(*tree)["whereClause"];
  const policy::BoundStatement bound{node};
  const Expr& root = bound.of(node);
};

bool add_listed_values(const Expr& condition, Names& values) {
  if (condition.is(Kind::boolean, "OR"))
    return std::ranges::all_of(condition.operands, [&](const Expr* part) { return add_listed_values(*part, values); });
  if (condition.is_negated) return false;
  if (!condition.is(Kind::comparison, "=")) return condition.is(Kind::comparison, "IS NULL");
  for (const Expr* item : condition.after_first()) values.push_back(item->text().value_or(""));
  return condition.first().without_casts().is(Kind::column) && condition.against != Expr::Against::array &&
         std::ranges::all_of(condition.after_first(), [](const Expr* item) { return item->text().has_value(); });
}

bool holds_always(const Expr* condition) {
  if (condition->is(Kind::boolean, "OR")) return std::ranges::any_of(condition->operands, holds_always);
  if (condition->is(Kind::boolean, "AND")) return std::ranges::all_of(condition->operands, holds_always);
  if (condition->is(Kind::constant)) return literal_in(*condition->node) == "true";
  return condition->name == "=" && !condition->is_negated && condition->compares_two_values() &&
         are_alike(*condition->first().node, *condition->second().node);
}

}  // namespace

void trace_views(Relations& relations) {
  std::set<Id> traced;
  for (auto& [id, relation] : relations.by_id) trace_from_below(relation, relations, traced);
}

bool filters_rows(const Relation& view) { return has_where(select_of(*parse(view.definition))); }

Names values_listed_by(const std::string& condition) {
  Names values;
  return add_listed_values(Condition(condition).root, values) ? values : Names();
}

std::pair<std::string, Names> texts_listed_by(const std::string& condition) {
  const Condition in(condition);
  const auto is_text = [](const Expr* item) { return static_cast<bool>((*item->node)["sval"]); };
  Names texts;
  if (in.root.against != Expr::Against::list || !in.root.first().is(Kind::column) ||
      !std::ranges::all_of(in.root.after_first(), is_text) || !add_listed_values(in.root, texts))
    return {};
  return {std::string((*in.root.first().node)["fields"].last_name()), texts};
}

bool is_always_true(const std::string& condition) { return holds_always(&Condition(condition).root); }

std::set<std::string> columns_compared_with(const std::string& condition, const policy::TenantFilter& tenant) {
  return tenant.columns_compared_by(Condition(condition).node);
}

}  // namespace admin
