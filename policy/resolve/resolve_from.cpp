#include <fmt/core.h>

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/resolve/column_name.h"
#include "policy/resolve/resolver.h"

namespace policy {
namespace {

// Of a cast to the type that a value already has, PostgreSQL leaves only the value.
const Node& under_possible_casts(const Node& node) {
  if (node.is("TypeCast") || node.is("NamedArgExpr")) return under_possible_casts(node["arg"]);
  const bool is_named_as_a_type = node.is("FuncCall") && builtin_types().contains(node["funcname"].last_name());
  return is_named_as_a_type && node["args"].size() == 1 ? under_possible_casts(node["args"].at(0)) : node;
}

void add_json_table_columns(const Node& columns, std::vector<Field>& fields) {
  for (const Node& column : columns) {
    if (column["name"]) fields.push_back({std::string(column["name"].text()), Shape::unknown()});
  }
  for (const Node& column : columns) add_json_table_columns(column["columns"], fields);
}

std::vector<std::string_view> join_keys(const Node& join, const Range& left, const Range& right) {
  std::vector<std::string_view> keys;
  for (const Node& name : join["usingClause"]) keys.push_back(name.string());
  if (join["isNatural"]) {
    for (const Binding& binding : left.columns) {
      if (right.find(binding.name) != nullptr) keys.push_back(binding.name);
    }
  }
  return keys;
}

}  // namespace

Resolver::Resolved Resolver::from_item(const Node& node, const VisibleNames& lateral) {
  account_for(node);
  if (node.is("RangeVar")) {
    const auto found = statement_.view_of.find(&node);
    return found != statement_.view_of.end() ? view(node, *found->second)
                                             : cte_mention(node, *statement_.cte_of.at(&node));
  }
  if (node.is("RangeSubselect")) {
    const Query& subquery = query(node["subquery"], node["lateral"] ? &lateral : lateral.outer);
    Columns columns = columns_of(subquery);
    rename(columns, node["alias"]["colnames"], node);
    Source& source = add_source(node, "", std::move(columns.fields));
    source.query = &subquery;
    return finish(source, add_range(source, columns.has_unknown));
  }
  if (node.is("RangeTableSample")) {
    const VisibleNames not_lateral{lateral.outer};
    expression(node["args"], not_lateral);
    expression(node["repeatable"], not_lateral);
    return from_item(node["relation"], lateral);
  }
  if (node.is("RangeFunction")) return functions(node, lateral);
  if (node.is("JsonTable")) return json_table(node, lateral);
  if (node.is("JoinExpr")) return join(node, lateral);
  fail(node, "This kind of FROM item is not supported.", "Use a view, a subquery or a function.");
}

Resolver::Resolved Resolver::view(const Node& node, const View& view) {
  const ViewFacts& facts = *database_.views.at(&view);
  Columns columns;
  columns.fields.reserve(facts.columns.size());
  for (const ColumnFacts& column : facts.columns) columns.fields.push_back({column.name, column.type->shape});
  rename(columns, node["alias"]["colnames"], node);
  Source& source = add_source(node, view.id.name, std::move(columns.fields));
  source.view = &view;
  for (std::size_t i = 0; i < facts.columns.size(); ++i) source.columns[i].facts = &facts.columns[i];
  Range& range = add_range(source, false);
  if (!node["alias"]) range.view = &view;
  range.has_system_columns = !facts.is_plain_view;
  // The row has the view's own type, whose fields an alias list does not rename.
  range.whole = node["alias"]["colnames"] ? Range::Whole::unknown : Range::Whole::typed_row;
  if (view.has_rules()) range.whole = Range::Whole::record;  // A subquery will stand in its place.
  range.owner = &source;
  return finish(source, range);
}

Resolver::Resolved Resolver::cte_mention(const Node& node, const Node& definition) {
  const Cte& state = cte(definition);
  const Query* shown = state.whole != nullptr ? state.whole : state.first_arm;
  Columns columns = shown != nullptr ? columns_of(*shown) : Columns{.has_unknown = true};
  rename(columns, definition["aliascolnames"], definition);
  const std::size_t selected = columns.fields.size();
  for (const Node* added :
       {&definition["search_clause"]["search_seq_column"], &definition["cycle_clause"]["cycle_mark_column"],
        &definition["cycle_clause"]["cycle_path_column"]}) {
    if (*added) columns.fields.push_back({std::string(added->text()), Shape::unknown()});
  }
  rename(columns, node["alias"]["colnames"], node);
  Source& source = add_source(node, node["relname"].text(), std::move(columns.fields));
  source.query = state.whole;
  // PostgreSQL's star includes the columns of SEARCH and CYCLE at the level of the WITH, but not below it.
  const bool has_added = definition["search_clause"] || definition["cycle_clause"];
  Range& range = add_range(source, columns.has_unknown || has_added);
  const std::size_t surely_in_star = columns.has_unknown ? 0 : selected;
  for (std::size_t i = surely_in_star; has_added && i < range.columns.size(); ++i) range.columns[i].is_in_star = false;
  return finish(source, range);
}

Resolver::Resolved Resolver::functions(const Node& node, const VisibleNames& lateral) {
  struct Call {
    Shape shape;
    std::string name;
    std::string result_name;
  };
  std::vector<Call> calls;
  for (const Node& item : node["functions"]) {
    const Node& function = item["items"].at(0);
    const Node& declared = node["coldeflist"] ? node["coldeflist"] : item["items"].at(1)["items"];
    if (is_parallel_unnest(function) && !declared) {
      account_for(function);
      for (const Node& array : function["args"]) calls.push_back({expression(array, lateral).element(), "unnest"});
      continue;
    }
    Call call{expression(function, lateral)};
    call.name = column_name(function, resolution_);
    if (call.name.empty()) fail(function, "This value's name is not known.", "Name the subquery's column with AS.");
    if (const std::optional<std::string> name = result_name(function)) {
      call.result_name = *name;
    } else {
      call.shape = Shape::unknown();
    }
    if (declared) {
      std::vector<Field> fields;
      for (const Node& column : declared) {
        account_for(column);
        account_for(column["collClause"]);
        fields.push_back({std::string(column["colname"].text()), type(column["typeName"])});
      }
      call.shape = Shape::record(std::move(fields));
    }
    calls.push_back(std::move(call));
  }

  Columns columns;
  for (const Call& call : calls) {
    if (call.shape.kind == Shape::Kind::unknown) {
      columns.has_unknown = true;
    } else if (call.shape.kind == Shape::Kind::row) {
      spend(call.shape.fields->size());
      columns.fields.insert(columns.fields.end(), call.shape.fields->begin(), call.shape.fields->end());
    } else if (!call.result_name.empty()) {
      columns.fields.push_back({call.result_name, call.shape});
    } else {
      const bool takes_alias = calls.size() == 1 && node["alias"];
      columns.fields.push_back({takes_alias ? std::string(node["alias"]["aliasname"].text()) : call.name, call.shape});
    }
  }
  if (node["ordinality"]) columns.fields.push_back({"ordinality"});
  rename(columns, node["alias"]["colnames"], node);
  const Source& source = add_source(node, calls[0].name, std::move(columns.fields));
  Range& range = add_range(source, columns.has_unknown);
  if (calls.size() == 1 && !node["ordinality"]) {
    if (calls[0].shape.kind != Shape::Kind::row) {
      range.whole = Range::Whole::first_column;
    } else if (!calls[0].shape.is_anonymous) {
      range.whole = node["alias"]["colnames"] ? Range::Whole::unknown : Range::Whole::typed_row;
    }
  }
  return finish(source, range);
}

// The name that a function in FROM gives its one column, whatever the alias: empty if it gives none, and nothing if
// that depends on whether a cast around it changes the type.
std::optional<std::string> Resolver::result_name(const Node& function) const {
  const auto own_name = [this](const Node& call) -> std::string {
    if (const AllowedFacts* facts = allowed_facts(call)) return facts->result_name;
    return call["funcname"].last_name().find("_array_elements") != std::string_view::npos ? "value" : "";
  };
  const Node& inner = under_possible_casts(function);
  if (&inner == &function) return own_name(function);
  // The overloads of an allowed function may disagree on the name.
  const bool is_builtin_or_no_call =
      !inner.is("FuncCall") || is_builtin(name_in(inner["funcname"]), builtin_functions());
  if (!is_builtin_or_no_call || !own_name(inner).empty()) return std::nullopt;
  return own_name(function);
}

Resolver::Resolved Resolver::json_table(const Node& node, const VisibleNames& lateral) {
  expression(node, lateral);
  Columns columns{.has_unknown = true};
  add_json_table_columns(node["columns"], columns.fields);
  rename(columns, node["alias"]["colnames"], node);
  const Source& source = add_source(node, "json_table", std::move(columns.fields));
  return finish(source, add_range(source, node["alias"]["colnames"].size() > 0));
}

Resolver::Resolved Resolver::join(const Node& node, const VisibleNames& lateral) {
  Resolved left = from_item(node["larg"], lateral);
  spend(lateral.entries.size());
  VisibleNames with_left = lateral;
  with_left.entries.insert(with_left.entries.end(), left.entries.begin(), left.entries.end());
  const Resolved right = from_item(node["rarg"], with_left);
  const Range& left_range = *left.entries.back().range;
  const Range& right_range = *right.entries.back().range;

  // ON sees the two inputs and outer queries, but no other item of this FROM.
  VisibleNames inputs{lateral.outer, std::move(left.entries)};
  inputs.entries.insert(inputs.entries.end(), right.entries.begin(), right.entries.end());
  expression(node["quals"], inputs);

  FromItem& item = resolution_.items_.emplace_back(FromItem{.join = &node, .left = left.item, .right = right.item});
  Range& range = ranges_.emplace_back();
  range.has_unknown_columns = left_range.has_unknown_columns || right_range.has_unknown_columns;
  const std::vector<std::string_view> keys = join_keys(node, left_range, right_range);
  for (const std::string_view key : keys) {
    deadline_.check();
    const Binding* from_left = left_range.find(key);
    const Binding* from_right = right_range.find(key);
    for (const auto& [binding, side] : {std::pair(from_left, &left_range), std::pair(from_right, &right_range)}) {
      if (binding != nullptr ? binding->is_readable() : side->has_unknown_columns) continue;
      if (node["isNatural"]) fail(node, "NATURAL cannot join these views.", "Name the columns with ON or USING.");
      fail(node, fmt::format("The USING column {} is not on both sides of the join.", quote_identifier(key)),
           "Join with ON. describe_view shows how views join.");
    }
    if (from_left != nullptr) use(*from_left->column);
    if (from_right != nullptr) use(*from_right->column);
    if (from_left == nullptr || from_right == nullptr) {
      range.columns.push_back({key, add_source(node, "", {{std::string(key), Shape::unknown()}}).columns.data()});
      continue;
    }
    item.merged.emplace_back(from_left->column, from_right->column);
    range.columns.push_back({key, merged_column(node, *from_left->column, *from_right->column)});
  }
  // NATURAL may join a known column to one that is not.
  if (node["isNatural"] && range.has_unknown_columns) {
    use_every_column(node, left_range);
    use_every_column(node, right_range);
  }
  const std::vector<Binding> merged = range.columns;
  for (const Range* side : {&left_range, &right_range}) {
    spend(side->columns.size());
    for (const Binding& binding : side->columns) {
      if (!base::contains(keys, binding.name)) range.columns.push_back(binding);
    }
  }

  if (const Node& alias = node["alias"]) {
    range.name = alias["aliasname"].text();
    const Node& names = alias["colnames"];
    if (names && range.has_unknown_columns) range.columns.clear();
    for (std::size_t i = 0; i < std::min(names.size(), range.columns.size()); ++i) {
      range.columns[i].name = names.at(i).string();
    }
    return {&item, {{&range}}};
  }
  for (VisibleNames::Entry& entry : inputs.entries) entry.shows_bare_columns = false;
  if (const Node& alias = node["join_using_alias"]) {
    inputs.entries.push_back(
        {&ranges_.emplace_back(Range{.name = alias["aliasname"].text(), .columns = merged}), false});
  }
  inputs.entries.push_back({&range});
  return {&item, std::move(inputs.entries)};
}

const Column* Resolver::merged_column(const Node& join, const Column& left, const Column& right) {
  const bool is_plain = left.shape.is_plain() && right.shape.is_plain();
  const std::string_view type = join["jointype"].text();
  if (is_plain && type != "JOIN_FULL") return type == "JOIN_RIGHT" ? &right : &left;
  return add_source(join, "", {{left.name, is_plain ? Shape{} : Shape::unknown()}}).columns.data();
}

// Applies the column list of `AS t(a, b)` or `WITH t(a, b)`.
void Resolver::rename(Columns& columns, const Node& names, const Node& at) const {
  if (names.size() == 0) return;
  if (columns.has_unknown) {
    // With columns of unknown number in between, any of the known ones may have been renamed.
    columns.fields.assign(names.size(), {.shape = Shape::unknown()});
  } else if (names.size() > columns.fields.size()) {
    fail(at, fmt::format("The alias lists {} columns, but there are only {}.", names.size(), columns.fields.size()),
         "List no more names than there are columns.");
  }
  for (std::size_t i = 0; i < names.size(); ++i) columns.fields[i].name = names.at(i).string();
}

Resolver::Columns Resolver::columns_of(const Query& query) {
  Columns columns{.has_unknown = query.has_unknown_outputs};
  for (const Output& output : query.outputs) columns.fields.push_back({output.name, output.shape});
  return columns;
}

Source& Resolver::add_source(const Node& node, std::string_view name, std::vector<Field> fields) {
  spend(fields.size());
  Source& source = resolution_.sources_.emplace_back();
  source.node = &node;
  source.alias = node["alias"] ? node["alias"]["aliasname"].text() : name;
  source.columns.reserve(fields.size());
  for (Field& field : fields) {
    source.columns.push_back({std::move(field.name), std::move(field.shape), &source, source.columns.size()});
  }
  return source;
}

Range& Resolver::add_range(const Source& source, bool has_unknown_columns) {
  Range& range = ranges_.emplace_back(Range{.name = source.alias, .has_unknown_columns = has_unknown_columns});
  range.columns.reserve(source.columns.size());
  for (const Column& column : source.columns) range.columns.push_back({column.name, &column});
  return range;
}

Resolver::Resolved Resolver::finish(const Source& source, Range& range) {
  return {&resolution_.items_.emplace_back(FromItem{.source = &source}), {{&range}}};
}

}  // namespace policy
