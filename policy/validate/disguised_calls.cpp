#include "policy/validate/disguised_calls.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <tuple>

#include "base/text.h"
#include "policy/builtins/allowlists.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

constexpr std::size_t max_answers = 20'000;

using Items = std::vector<const Node*>;

bool lists(const Node& names, std::string_view name) {
  return std::ranges::any_of(names, [&](const Node& each) { return each.string() == name; });
}

bool defines(const Node& definitions, std::string_view name) {
  return std::ranges::any_of(definitions, [&](const Node& each) { return each["colname"].text() == name; });
}

bool is_star(const Node& value) {
  return value["fields"].back().is("A_Star") || value["indirection"].back().is("A_Star");
}

// Empty where only PostgreSQL knows: for a join or a subquery without an alias, and a function written as syntax.
std::string_view name_of(const Node& item) {
  if (item["alias"]) return item["alias"]["aliasname"].text();
  if (item.is("RangeVar")) return item["relname"].text();
  return item["functions"].at(0)["items"].at(0)["funcname"].last_name();
}

bool may_be_named(const Node& item, std::string_view name) {
  return name_of(item).empty() ? !item.is("JoinExpr") && !item.is("RangeSubselect") : name_of(item) == name;
}

// A join's alias hides the items inside it, except from its own conditions.
void add_items(const Node& item, bool with_hidden, Items& items) {
  if (item.is("RangeTableSample")) return add_items(item["relation"], with_hidden, items);
  items.push_back(&item);
  if (!item.is("JoinExpr") || (item["alias"] && !with_hidden)) return;
  add_items(item["larg"], with_hidden, items);
  add_items(item["rarg"], with_hidden, items);
}

// Says yes only where the text leaves no doubt that something has a column, or a view can confirm it.
class ColumnProofs {
 public:
  ColumnProofs(const Statement& statement, const DatabaseFacts& database, const Deadline& deadline)
      : statement_(statement), database_(database), deadline_(deadline) {}

  bool item_has(const Node& item, std::string_view column) {
    deadline_.check();
    if (item.is("RangeTableSample")) return item_has(item["relation"], column);
    const Node& aliases = item["alias"]["colnames"];
    if (const auto cte = statement_.cte_of.find(&item); cte != statement_.cte_of.end()) {
      return cte_has(*cte->second, aliases, column);
    }
    if (lists(aliases, column)) return true;
    if (item.is("RangeVar")) return view_has(*statement_.view_of.at(&item), aliases, column);
    if (item.is("RangeSubselect")) return select_has(item["subquery"], aliases.size(), column);
    if (aliases) return false;
    if (item.is("JoinExpr")) return item_has(item["larg"], column) || item_has(item["rarg"], column);
    return defines(item["coldeflist"], column) || std::ranges::any_of(item["functions"], [&](const Node& function) {
             return defines(function["items"].at(1)["items"], column);
           });
  }

  std::string confirmation() const {
    if (to_confirm_.empty()) return {};
    return fmt::format("SELECT ARRAY[{}]", base::join({to_confirm_.begin(), to_confirm_.end()}));
  }

 private:
  bool cte_has(const Node& cte, const Node& aliases, std::string_view column) {
    // A star leaves out the columns of SEARCH and CYCLE in some places, and an alias list could name those.
    if (aliases && (cte["search_clause"] || cte["cycle_clause"])) return false;
    if (lists(aliases, column)) return true;
    const Node& own_names = cte["aliascolnames"];
    for (std::size_t i = aliases.size(); i < own_names.size(); ++i) {
      if (own_names.at(i).string() == column) return true;
    }
    return select_has(cte["ctequery"], std::max(aliases.size(), own_names.size()), column);
  }

  bool view_has(const View& view, const Node& aliases, std::string_view column) {
    const std::vector<ColumnFacts>& columns = database_.views.at(&view)->columns;
    if (std::ranges::find(columns, column, &ColumnFacts::name) == columns.end()) return false;
    std::vector<std::string> names;
    for (const Node& alias : aliases) names.push_back(quote_identifier(alias.string()));
    // A bare name is never a call. The alias keeps it from meaning the whole row.
    to_confirm_.insert(fmt::format("EXISTS (SELECT {} FROM {} {}{})", quote_identifier(column), quote_name(view.id),
                                   column == "v" ? "w" : "v", names.empty() ? "" : '(' + base::join(names) + ')'));
    return true;
  }

  // The first `renamed` columns have lost their names to an alias list.
  bool select_has(const Node& select, std::size_t renamed, std::string_view column) {
    if (select["larg"]) return select_has(select["larg"], renamed, column);
    const auto [answer, is_new] = answers_.try_emplace({&select, renamed, column}, false);
    if (!is_new) return answer->second;
    if (answers_.size() > max_answers) {
      throw Error(Code::input_too_large, "The statement's columns pass through too many subqueries.",
                  "Name the columns that you need, in place of *.");
    }
    std::size_t least_position = 0;
    for (const Node& target : select["targetList"]) {
      if (least_position >= renamed && target_has(target, select, column)) return answer->second = true;
      if (!is_star(target["val"])) ++least_position;
    }
    return false;
  }

  bool target_has(const Node& target, const Node& select, std::string_view column) {
    const Node* value = &target["val"];
    if (is_star(*value)) return value->is("ColumnRef") && star_has((*value)["fields"], select, column);
    if (target["name"]) return target["name"].text() == column;
    while (value->is("TypeCast") || value->is("CollateClause")) value = &(*value)["arg"];
    return value->is("ColumnRef") && (*value)["fields"].last_name() == column;
  }

  bool star_has(const Node& fields, const Node& select, std::string_view column) {
    const Node& from = select["fromClause"];
    if (fields.size() == 1) return std::ranges::any_of(from, [&](const Node& item) { return item_has(item, column); });
    Items items;
    for (const Node& item : from) add_items(item, false, items);
    return fields.size() == 2 && std::ranges::any_of(items, [&](const Node* item) {
             return name_of(*item) == fields.at(0).string() && item_has(*item, column);
           });
  }

  const Statement& statement_;
  const DatabaseFacts& database_;
  const Deadline& deadline_;
  std::map<std::tuple<const Node*, std::size_t, std::string_view>, bool> answers_;
  std::set<std::string> to_confirm_;
};

class Guard {
 public:
  Guard(const Statement& statement, const Catalog& catalog, const DatabaseFacts& database,
        const std::vector<std::string>& path, const Deadline& deadline)
      : statement_(statement),
        catalog_(catalog),
        database_(database),
        path_(path),
        proofs_(statement, database, deadline) {}

  void visit(const Node& node) {
    if (node.is("SelectStmt")) return visit_select(node);
    if (node.is("RangeSubselect") && !node["lateral"]) return visit_apart(node["subquery"]);
    if (node.is("ColumnRef") && node["fields"].size() > 1) check_column(node);
    for (const Node& step : node["indirection"]) check_field(step.string(), node["arg"]);
    for (const Node& child : node) visit(child);
  }

  std::string confirmation() const { return proofs_.confirmation(); }

 private:
  void visit_select(const Node& select) {
    visit(select["withClause"]);
    Items& own = levels_.emplace_back();
    for (const Node& item : select["fromClause"]) add_items(item, true, own);
    for (const Node& clause : select) {
      if (clause.key() != "withClause") visit(clause);
    }
    levels_.pop_back();
  }

  // A subquery in FROM sees no item beside it, unless it is LATERAL.
  void visit_apart(const Node& select) {
    Items beside = std::exchange(levels_.back(), {});
    visit(select);
    levels_.back() = std::move(beside);
  }

  void check_column(const Node& reference) {
    const Node& fields = reference["fields"];
    const std::string_view column = fields.last_name();
    if (!may_call(column) || is_surely_a_column(fields.at(fields.size() - 2).string(), column)) return;
    refuse(reference, column, "Write it with no name in front, or list the columns after the alias, as in AS t(a, b).");
  }

  void check_field(std::string_view field, const Node& value) const {
    if (!may_call(field)) return;
    refuse(value, field,
           fmt::format("Read it as (SELECT {} FROM (SELECT (value).*) fields).", quote_identifier(field)));
  }

  bool is_surely_a_column(std::string_view owner, std::string_view column) {
    if (owner.starts_with('*')) return false;  // As the items that PostgreSQL makes up, such as *VALUES*.
    bool is_found = false;
    for (const Items& level : levels_) {
      for (const Node* item : level) {
        const bool may_mean_keys = (*item)["join_using_alias"]["aliasname"].text() == owner;
        const bool may_mean_item = may_be_named(*item, owner);
        if (may_mean_keys && !lists((*item)["usingClause"], column)) return false;
        if (may_mean_item && !proofs_.item_has(*item, column)) return false;
        is_found |= may_mean_keys || may_mean_item;
      }
    }
    return is_found;
  }

  // Whether a function or a type of this name is on the search path, and is not allowed.
  bool may_call(std::string_view word) const {
    if (word.empty()) return false;
    if (!database_.builtin_callables || (!path_.empty() && !database_.outside)) return true;
    if (!path_.empty() && word.starts_with('_')) return true;  // Any table's array type.
    const std::string name(word);
    const bool is_allowed_builtin = builtin_functions().contains(name) || builtin_types().contains(name);
    if (database_.builtin_callables->contains(name) && !is_allowed_builtin && !is_listed({"pg_catalog", name}))
      return true;
    return std::ranges::any_of(path_, [&](const std::string& schema) {
      const auto [first, last] = database_.outside->callables.equal_range(name);
      return std::any_of(first, last, [&](const auto& each) { return each.second == schema; }) &&
             !is_listed({schema, name});
    });
  }

  bool is_listed(const Name& function) const { return base::contains(catalog_.allow.functions, function); }

  [[noreturn]] void refuse(const Node& at, std::string_view name, std::string hint) const {
    throw Error(Code::invalid_query,
                fmt::format("{} cannot be confirmed as a column here, and is also the name of a function or a type.",
                            quote_identifier(name)),
                std::move(hint), at["location"] ? statement_.tree->position(at.location()) : 0);
  }

  const Statement& statement_;
  const Catalog& catalog_;
  const DatabaseFacts& database_;
  const std::vector<std::string>& path_;
  ColumnProofs proofs_;
  std::vector<Items> levels_;  // The FROM items of each SELECT around the node that is visited.
};

}  // namespace

bool has_dotted_name(const Node& node) {
  return node["fields"].size() > 1 || node["indirection"] || std::ranges::any_of(node, has_dotted_name);
}

std::string refuse_disguised_calls(const Statement& statement, const Catalog& catalog, const DatabaseFacts& database,
                                   const std::vector<std::string>& path, const Deadline& deadline) {
  Guard guard(statement, catalog, database, path, deadline);
  guard.visit(*statement.select);
  return guard.confirmation();
}

}  // namespace policy
