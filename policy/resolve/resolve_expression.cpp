#include <fmt/core.h>

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/resolve/resolver.h"
#include "policy/resolve/result_shape.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

std::string suggest(std::string_view typed, const std::vector<std::string>& names, std::string_view plural) {
  if (const std::string meant = base::nearest(typed, names); !meant.empty()) {
    return fmt::format("Did you mean {}?", quote_identifier(meant));
  }
  if (names.empty()) return "Add its view to FROM. Text goes in single quotes.";
  std::vector<std::string> quoted;
  quoted.reserve(names.size());
  for (const std::string& name : names) quoted.push_back(quote_identifier(name));
  return fmt::format("The {} here are {}.", plural, base::join(quoted, ", ", 30));
}

const AllowedFacts* allowed_facts_of(const std::optional<Name>& id, const std::vector<AllowedFacts>& known) {
  const auto found = std::ranges::find_if(known, [&](const AllowedFacts& facts) { return facts.id == id; });
  return found == known.end() ? nullptr : &*found;
}

// A type on no list passes the validator only if a column has it. It is plain if each such column is.
Shape shape_of_own_type(const Name& written, const DatabaseFacts& database) {
  for (const auto& [view, facts] : database.views) {
    for (const ColumnFacts& column : facts->columns) {
      if (!column.type->shape.is_plain() && own_type_named(written, column) != nullptr) return Shape::unknown();
    }
  }
  return {};
}

}  // namespace

Shape Resolver::expression(const Node& node, const VisibleNames& visible) {
  account_for(node);
  if (node.size() == 0 || node.is("A_Const")) return {};
  if (node.is("ColumnRef")) return column_reference(node, visible);
  if (node.is("FuncCall")) return call(node, visible);
  if (node.is("A_Indirection")) return indirection(node, visible);
  if (node.is("SubLink")) return subquery(node, visible);
  if (node.is("TypeName")) return type(node);
  if (node.is("SelectStmt")) {
    query(node, &visible);
    return Shape::unknown();
  }
  if (node.is("TypeCast")) {
    expression(node["arg"], visible);
    return type(node["typeName"]);
  }
  if (node.is("RowExpr")) {
    std::vector<Field> fields;
    bool is_known = true;
    for (const Node& argument : node["args"]) {
      fields.push_back({fmt::format("f{}", fields.size() + 1), expression(argument, visible)});
      is_known &= !argument["fields"].back().is("A_Star") && !argument["indirection"].back().is("A_Star");
    }
    return is_known ? Shape::record(std::move(fields)) : Shape::unknown();
  }
  bool is_plain = !is_allowed_operator(node);  // Which may return a row.
  for (const Node& child : node) is_plain &= expression(child, visible).is_plain();
  return is_plain ? Shape{} : Shape::unknown();
}

Shape Resolver::column_reference(const Node& node, const VisibleNames& visible) {
  const Node& fields = node["fields"];
  if (fields.size() == 1) return bare_name(node, visible);
  const Range& range = range_of(node, visible);
  if (fields.back().is("A_Star")) return whole_row(node, range);
  const std::string_view name = fields.last_name();
  if (const Binding* binding = range.find(name); binding != nullptr && binding->is_readable()) {
    return bind(node, *binding);
  }
  const std::string owner = quote_identifier(range.name);
  if (range.has_unknown_columns) {
    fail(node, fmt::format("{} cannot be confirmed as a column of {}.", quote_identifier(name), owner),
         fmt::format("List its columns after the alias, as in AS {}(a, b).", owner));
  }
  fail(node, fmt::format("{} has no column {}.", owner, quote_identifier(name)),
       suggest(name, readable_names(range), "columns"));
}

Shape Resolver::bare_name(const Node& node, const VisibleNames& visible) {
  const std::string_view name = node["fields"].last_name();
  const VisibleNames::Found found = visible.find(name);
  if (found.binding != nullptr) {
    if (found.binding->is_readable()) return bind(node, *found.binding);
  } else if (!found.is_system_column) {
    // A bare name is never a call, so one that we cannot place may be left to PostgreSQL. It may yet mean an outer
    // column, whose type then needs its operators.
    if (found.may_be_unknown_column) {
      for (const VisibleNames* level = visible.outer; level != nullptr; level = level->outer) {
        if (const Binding* binding = level->find_here(name).binding) use(*binding->column);
      }
      return Shape::unknown();
    }
    if (const Range* range = visible.find_range("", name)) return whole_row(node, *range);
  }
  fail(node, fmt::format("The column {} does not exist.", quote_identifier(name)),
       suggest(name, visible.column_names(), "columns"));
}

Shape Resolver::bind(const Node& reference, const Binding& binding) {
  use(*binding.column);
  resolution_.columns_by_node_[&reference] = binding.column;
  if (MisledResolver::is_active() && catalog_.ungoverned) {
    const auto choice = static_cast<std::size_t>(reference.location());
    const std::vector<Column>& others = resolution_.sources_[choice % resolution_.sources_.size()].columns;
    if (!others.empty()) resolution_.columns_by_node_[&reference] = &others[choice / 3 % others.size()];
  }
  return binding.column->shape;
}

const Range& Resolver::range_of(const Node& reference, const VisibleNames& visible) {
  const Node& fields = reference["fields"];
  if (fields.size() > 3) fail(reference, "A column's name has too many parts.", "Write view.column.");
  const std::string_view name = fields.at(fields.size() - 2).string();
  const Range* range = visible.find_range(fields.size() == 3 ? fields.at(0).string() : "", name);
  if (range == nullptr) {
    fail(reference, fmt::format("Nothing in FROM is named {} at this point.", quote_identifier(name)),
         suggest(name, visible.range_names(), "names"));
  }
  note_owner(reference, *range);
  return *range;
}

void Resolver::note_owner(const Node& reference, const Range& range) {
  if (range.owner != nullptr) resolution_.owners_by_node_[&reference] = range.owner;
}

Shape Resolver::whole_row(const Node& reference, const Range& range) {
  note_owner(reference, range);
  use_every_column(reference, range);
  if (range.has_unknown_columns || range.whole == Range::Whole::unknown) return Shape::unknown();
  if (range.whole == Range::Whole::first_column) return range.columns[0].column->shape;
  std::vector<Field> fields;
  fields.reserve(range.columns.size());
  for (const Binding& binding : range.columns) fields.push_back({std::string(binding.name), binding.column->shape});
  return range.whole == Range::Whole::typed_row ? Shape::row(std::move(fields)) : Shape::record(std::move(fields));
}

void Resolver::use_every_column(const Node& reference, const Range& range) {
  spend(range.columns.size());
  for (const Binding& binding : range.columns) {
    if (!binding.is_readable()) {
      throw Error(Code::permission_denied, "The whole row includes columns that cannot be read.",
                  "Name the columns: " + base::join(readable_names(range), ", ", 40) + ".",
                  statement_.tree->position(reference.location()));
    }
    use(*binding.column);
  }
}

Shape Resolver::indirection(const Node& node, const VisibleNames& visible) {
  Shape shape = expression(node["arg"], visible);
  const Node& steps = node["indirection"];
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps.at(i).is("A_Indices")) {
      // Subscripts in a row act together, and one slice among them keeps the array.
      bool is_slice = false;
      for (; steps.at(i).is("A_Indices"); ++i) {
        expression(steps.at(i), visible);
        is_slice |= static_cast<bool>(steps.at(i)["is_slice"]);
      }
      if (!is_slice) shape = shape.element();
    }
    if (!steps.at(i).is("String")) continue;
    const std::string_view name = steps.at(i).string();
    std::vector<std::string> names;
    if (shape.kind == Shape::Kind::row) {
      for (const Field& field : *shape.fields) names.push_back(field.name);
    }
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      fail(node["arg"], fmt::format("{} cannot be confirmed as a field of this value.", quote_identifier(name)),
           names.empty() ? "Call a function as f(x), and read JSON with ->>." : suggest(name, names, "fields"));
    }
    shape = (*shape.fields)[static_cast<std::size_t>(found - names.begin())].shape.passed_on();
  }
  return shape;
}

Shape Resolver::call(const Node& node, const VisibleNames& visible) {
  std::vector<Shape> arguments;
  for (const Node& argument : node["args"]) arguments.push_back(expression(argument, visible));
  const Shape ordered_by = expression(node["agg_order"], visible);
  if (node["agg_within_group"]) arguments.push_back(ordered_by);
  expression(node["agg_filter"], visible);
  expression(node["over"], visible);
  if (const Name name = name_in(node["funcname"]); is_builtin(name, builtin_functions())) {
    // A name that an extension overloads stays bare, and a bare f(row) can mean the row's field f.
    const bool may_stay_bare =
        name.schema.empty() && database_.outside && database_.outside->functions.contains(name.name);
    if (may_stay_bare && arguments.size() == 1 && !arguments[0].is_plain()) return Shape::unknown();
    return builtin_result_shape(name.name, arguments);
  }
  const AllowedFacts* facts = allowed_facts(node);
  return facts != nullptr ? facts->shape : Shape::unknown();
}

Shape Resolver::subquery(const Node& link, const VisibleNames& visible) {
  expression(link["testexpr"], visible);
  const Query& inner = query(link["subselect"], &visible);
  const std::string_view type = link["subLinkType"].text();
  if (!base::is_any_of(type, {"EXPR_SUBLINK", "ARRAY_SUBLINK"})) return {};
  if (inner.has_unknown_outputs || inner.outputs.empty()) return Shape::unknown();
  return type == "ARRAY_SUBLINK" ? inner.outputs[0].shape.array() : inner.outputs[0].shape.passed_on();
}

Shape Resolver::type(const Node& type_name) {
  account_for(type_name);
  for (const Node& modifier : type_name["typmods"]) {
    // A word here is the type's own, as in geometry(Point).
    if (modifier.is("A_Const") || (modifier.is("ColumnRef") && modifier["fields"].size() == 1)) account_for(modifier);
  }
  const std::optional<Name> id = allowed_type(name_in(type_name["names"]), catalog_);
  const bool is_array = static_cast<bool>(type_name["arrayBounds"]);
  if (id == Name{"pg_catalog", "tsvector"}) return is_array ? Shape::unknown() : Shape::text_search_vector();
  if (!id) return shape_of_own_type(name_in(type_name["names"]), database_);
  if (is_builtin(*id, builtin_types())) return {};
  const AllowedFacts* facts = database_.outside ? allowed_facts_of(id, database_.outside->allowed_types) : nullptr;
  if (facts == nullptr) return Shape::unknown();
  return is_array ? facts->shape.array() : facts->shape;
}

bool Resolver::is_allowed_operator(const Node& node) const {
  return node.is("A_Expr") && std::ranges::find(catalog_.allow.operators, node["name"].last_name(), &Name::name) !=
                                  catalog_.allow.operators.end();
}

const AllowedFacts* Resolver::allowed_facts(const Node& call) const {
  if (!database_.outside || !call.is("FuncCall")) return nullptr;
  return allowed_facts_of(allowed_function(name_in(call["funcname"]), catalog_), database_.outside->allowed_functions);
}

void Resolver::use(const Column& column) {
  if (column.facts == nullptr) return;
  resolution_.used_columns_.push_back(&column);
  for (const Extension& extension : column.facts->type->extensions) base::add_once(resolution_.extensions_, extension);
}

}  // namespace policy
