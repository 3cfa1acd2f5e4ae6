#include "policy/resolve/statement.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/parse/syntax_error.h"

namespace policy {
namespace {

using base::Code;
using base::Error;
using base::WordList;

// Nodes that do nothing beyond what their children do, or that Survey judges.
const WordList& known_nodes() {
  static const WordList kinds(R"(
    A_ArrayExpr A_Const A_Expr A_Indices A_Indirection A_Star Alias BoolExpr BooleanTest CTECycleClause CTESearchClause
    CaseExpr CaseWhen CoalesceExpr CollateClause ColumnDef ColumnRef CommonTableExpr FuncCall GroupingFunc GroupingSet
    Integer JoinExpr List MinMaxExpr NamedArgExpr NullTest ParamRef RangeFunction RangeSubselect RangeTableSample
    RangeVar ResTarget RowExpr SQLValueFunction SelectStmt SortBy String SubLink TypeCast TypeName Value WindowDef
    WithClause
    JsonArgument JsonArrayAgg JsonArrayConstructor JsonArrayQueryConstructor JsonClause JsonFuncExpr JsonIsPredicate
    JsonKeyValue JsonObjectAgg JsonObjectConstructor JsonParseExpr JsonScalarExpr JsonSerializeExpr JsonTable
    JsonTableColumn JsonValueExpr)");
  return kinds;
}

void require_reading_only(const Node& node, const ParseTree& tree) {
  if (const std::string_view kind = node.kind(); !kind.empty() && !known_nodes().contains(kind)) {
    if (kind == "IntoClause") throw not_a_select("SELECT … INTO creates a table.");
    if (kind == "LockingClause") throw not_a_select("FOR UPDATE and FOR SHARE lock rows.");
    if (kind.ends_with("Stmt")) throw not_a_select("Only SELECT can run here.");
    const std::size_t position = node["location"] ? tree.position(node.location()) : 0;
    if (kind.starts_with("Xml") || kind.starts_with("RangeTableFunc")) {
      throw Error(Code::function_not_allowed, "XML functions are not allowed.", "Use text or JSON functions.",
                  position);
    }
    throw not_a_select(fmt::format("The statement holds syntax that is not allowed ({}).", kind), position);
  }
  for (const Node& child : node) require_reading_only(child, tree);
}

std::optional<Name> find_allowed(const Name& written, const WordList& builtins, const std::vector<Name>& allowed) {
  if (is_builtin(written, builtins)) return Name{"pg_catalog", written.name};
  const auto found = std::ranges::find_if(allowed, [&](const Name& name) { return written.may_mean(name); });
  return found == allowed.end() ? std::nullopt : std::optional(*found);
}

std::string function_hint(const std::string& name) {
  static const std::unordered_map<std::string_view, std::string_view> other_dialects{
      {"ifnull", "coalesce(a, b)"},
      {"nvl", "coalesce(a, b)"},
      {"isnull", "coalesce(a, b)"},
      {"if", "CASE WHEN … THEN … ELSE … END"},
      {"iif", "CASE WHEN … THEN … ELSE … END"},
      {"getdate", "now()"},
      {"curdate", "current_date"},
      {"datediff", "subtraction, as in later - earlier"},
      {"dateadd", "an interval, as in day + interval '7 days'"},
      {"year", "extract(year FROM …)"},
      {"month", "extract(month FROM …)"},
      {"date_format", "to_char"},
      {"strftime", "to_char"},
      {"group_concat", "string_agg"},
      {"median", "percentile_cont(0.5) WITHIN GROUP (ORDER BY …)"},
  };
  if (const auto found = other_dialects.find(name); found != other_dialects.end()) {
    return fmt::format("In PostgreSQL, use {}.", found->second);
  }
  const std::string meant = base::nearest(name, {builtin_functions().begin(), builtin_functions().end()});
  const bool is_misspelling = !meant.empty() && meant != name && name.size() <= meant.size() + 2 &&
                              (meant.size() <= name.size() + 2 || meant.starts_with(name));
  return (is_misspelling ? fmt::format("Did you mean {}? ", meant) : "") +
         "PostgreSQL's own functions on data are allowed; those that reach settings, catalogs or the server are not. "
         "An extension's or an application's own needs allow.functions in the catalog.";
}

// Walks every field of every node, and lists what the statement reaches.
class Survey {
 public:
  Survey(Statement& statement, const Catalog& catalog) : statement_(statement), catalog_(catalog) {}

  void visit(const Node& node) {
    if (node.is("SelectStmt")) return visit_select(node);
    if (!node.kind().empty()) note(node);
    for (const Node& child : node) visit(child);
  }

 private:
  // A CTE is seen by the rest of its SELECT and by later CTEs; under RECURSIVE, by all of its list.
  void visit_select(const Node& select) {
    const std::size_t outer_ctes = ctes_.size();
    const Node& with = select["withClause"];
    if (with["recursive"]) {
      for (const Node& cte : with["ctes"]) ctes_.push_back(&cte);
    }
    for (const Node& cte : with["ctes"]) {
      visit(cte);
      if (!with["recursive"]) ctes_.push_back(&cte);
    }
    for (const Node& field : select) {
      if (&field != &with) visit(field);
    }
    ctes_.resize(outer_ctes);
  }

  void note(const Node& node) {
    if (node.is("RangeVar")) return note_relation(node);
    if (node.kind().starts_with("Json")) statement_.has_json_syntax = true;
    if (node.is("FuncCall")) return note_function(node);
    if (node.is("TypeName")) return note_type(node);
    if (node.is("RangeFunction")) return note_parallel_unnests(node);
    if (node.is("ParamRef")) statement_.parameters.insert(node["number"].number());
    if (node.is("SQLValueFunction")) require_clock(node);
    if (node.is("RangeTableSample")) require_builtin_sampling(node);
    if (node.is("CollateClause") && !base::is_any_of(name_in(node["collname"]).schema, {"", "pg_catalog"})) {
      refuse("Only built-in collations are allowed.", node);
    }
    note_operators(node);
  }

  void note_relation(const Node& node) {
    Name name{std::string(node["schemaname"].text()), std::string(node["relname"].text())};
    if (node["catalogname"]) {
      throw Error(Code::relation_not_allowed, "A view's name cannot include a database.", "Write schema.view.",
                  statement_.tree->position(node.location()));
    }
    for (auto cte = ctes_.rbegin(); name.schema.empty() && cte != ctes_.rend(); ++cte) {
      if ((**cte)["ctename"].text() == name.name) {
        statement_.cte_of[&node] = *cte;
        return;
      }
    }
    const std::vector<const View*> matches = catalog_.views.named(name);
    const View* view =
        matches.size() == 1 ? matches[0] : &catalog_.views.require(name, statement_.tree->position(node.location()));
    statement_.relations.push_back({view, &node});
    statement_.view_of[&node] = view;
    statement_.has_rules |= view->has_rules();
  }

  void note_parallel_unnests(const Node& range) {
    for (const Node& item : range["functions"]) {
      if (const Node& call = item["items"].at(0); is_parallel_unnest(call) && item["items"].at(1).size() == 0) {
        parallel_unnests_.push_back(&call);
      }
    }
  }

  void note_function(const Node& call) {
    Name name = name_in(call["funcname"]);
    if (!allowed_function(name, catalog_)) {
      refuse(fmt::format("The function {} is not allowed.", quote_name(name)), call, function_hint(name.name));
    }
    const bool takes_configuration = is_builtin(name, text_search_functions()) && call["args"].size() > 1;
    if (!base::contains(parallel_unnests_, &call)) statement_.functions.push_back({std::move(name), call.location()});
    if (takes_configuration) configuration_types_.insert(&call["args"].at(0)["typeName"]);
  }

  // A regconfig that could be turned back into text would list the names of hidden configurations.
  void note_type(const Node& type) {
    Use use{name_in(type["names"]), type.location()};
    const bool is_configuration =
        configuration_types_.contains(&type) && use.name.may_mean({"pg_catalog", "regconfig"});
    (is_configuration ? statement_.search_configurations : statement_.types).push_back(std::move(use));
  }

  // PostgreSQL looks up implied operators by name on the search path, just like written ones.
  void note_operators(const Node& node) {
    const auto imply = [&](std::initializer_list<const char*> symbols) {
      for (const char* symbol : symbols) statement_.operators.push_back({{.name = symbol}});
    };
    const auto write = [&](const Node& name) { statement_.operators.push_back({name_in(name), node.location()}); };
    if (node.is("A_Expr")) {
      const std::string_view kind = node["kind"].text();
      if (kind.starts_with("AEXPR_BETWEEN")) return imply({">=", "<="});
      if (kind.starts_with("AEXPR_NOT_BETWEEN")) return imply({"<", ">"});
      write(node["name"]);
    } else if (node.is("SubLink")) {
      if (node["operName"]) return write(node["operName"]);
      if (node["testexpr"]) imply({"="});
    } else if (node.is("SortBy") && node["useOp"]) {
      write(node["useOp"]);
    } else if (node.is("CTECycleClause")) {
      imply({"=", "<>"});
    } else if ((node.is("CaseExpr") && node["arg"]) ||
               (node.is("JoinExpr") && (node["usingClause"] || node["isNatural"]))) {
      imply({"="});
    }
  }

  void require_clock(const Node& node) const {
    const std::string_view op = node["op"].text();
    if (op == "SVFOP_USER") refuse("user is not allowed.", node, "Put a view or column of that name in double quotes.");
    if (op.find("TIME") == std::string_view::npos && op != "SVFOP_CURRENT_DATE") {
      refuse(base::ascii_lower(op.substr(op.find('_') + 1)) + " is not allowed.", node);
    }
  }

  void require_builtin_sampling(const Node& sample) const {
    const Name method = name_in(sample["method"]);
    if (!base::is_any_of(method.schema, {"", "pg_catalog"}) || !base::is_any_of(method.name, {"system", "bernoulli"})) {
      refuse("That sampling method is not allowed.", sample, "Use SYSTEM or BERNOULLI.");
    }
  }

  [[noreturn]] void refuse(std::string message, const Node& at, std::string hint = "Leave it out.") const {
    throw Error(Code::function_not_allowed, std::move(message), std::move(hint),
                statement_.tree->position(at.location()));
  }

  Statement& statement_;
  const Catalog& catalog_;
  std::vector<const Node*> ctes_;
  std::vector<const Node*> parallel_unnests_;
  std::set<const Node*> configuration_types_;
};

}  // namespace

Statement::Statement(std::shared_ptr<const ParseTree> parsed, const Catalog& catalog) : tree(std::move(parsed)) {
  const Node& statements = tree->statements();
  if (statements.size() == 0) throw not_a_select("The SQL holds no statement.");
  if (statements.size() > 1) throw not_a_select("The SQL holds more than one statement.");
  select = &statements.at(0)["stmt"];
  if (!select->is("SelectStmt")) throw not_a_select("Only SELECT can run here.");
  require_reading_only(*select, *tree);
  Survey(*this, catalog).visit(*select);
}

std::vector<const View*> Statement::views() const {
  std::vector<const View*> distinct;
  for (const RelationUse& relation : relations) base::add_once(distinct, relation.view);
  return distinct;
}

std::optional<Name> allowed_function(const Name& written, const Catalog& catalog) {
  return find_allowed(written, builtin_functions(), catalog.allow.functions);
}

std::optional<Name> allowed_type(const Name& written, const Catalog& catalog) {
  return find_allowed(written, builtin_types(), catalog.allow.types);
}

bool is_parallel_unnest(const Node& call) {
  return call.is("FuncCall") && name_in(call["funcname"]) == Name{.name = "unnest"} && call["args"].size() > 1 &&
         !call["agg_order"] && !call["agg_filter"] && !call["over"] && !call["agg_distinct"] && !call["func_variadic"];
}

}  // namespace policy
