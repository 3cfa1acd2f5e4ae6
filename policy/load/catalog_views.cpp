#include <fmt/core.h>

#include <unordered_set>

#include "base/text.h"
#include "policy/load/catalog_sections.h"
#include "policy/rewrite/rules.h"

namespace policy {
namespace {

using base::Yaml;

std::vector<std::string> read_columns(const Yaml& list) {
  std::vector<std::string> columns;
  for (std::string& column : list.texts()) {
    if (base::contains(columns, column)) list.fail(fmt::format("column \"{}\" is listed twice", column));
    columns.push_back(std::move(column));
  }
  return columns;
}

// A rule that was begun and left empty is a mistake: read as no rule, it would show what was meant to be kept back.
[[noreturn]] void fail_as_empty(const Yaml& rule, std::string_view wanted) {
  rule.fail(fmt::format("\"{}\" is empty; it takes {}", rule.key(), wanted));
}

std::string read_sql(const Yaml& value, std::string_view wanted) {
  std::string sql = base::trimmed(value.text());
  if (sql.empty()) fail_as_empty(value, wanted);
  return sql;
}

void read_rules(const Yaml& entry, View& view) {
  if (entry.has("sql")) view.sql = read_sql(entry["sql"], "one SELECT");
  if (entry.has("where")) view.where = read_sql(entry["where"], "a SQL condition");
  if (entry["barrier"]) view.barrier = entry["barrier"].boolean();
  if (entry.has("show")) {
    if (!entry["show"]) fail_as_empty(entry["show"], "a list of columns");
    view.show = read_columns(entry["show"]);
  }
  view.hide = read_columns(entry["hide"]);
  for (const Yaml& mask : entry["mask"].entries()) {
    std::string expression = read_sql(mask, "hash, or a SQL expression");
    view.masks.push_back({mask.key(), base::ascii_lower(expression) == "hash" ? "" : std::move(expression)});
  }
}

void validate_rules(const Yaml& entry, View& view, RuleReader& reader, const Allowances& allow) {
  const auto validate = [&](const Yaml& value, std::string& sql, auto read) {
    try {
      if (!sql.empty()) sql = (reader.*read)(sql);
    } catch (const base::Error& error) {
      value.fail(base::trimmed(fmt::format("{}: {} {}", name_of(error.code), error.message, error.hint)));
    }
  };
  validate(entry["sql"], view.sql, &RuleReader::read_select);
  validate(entry["where"], view.where, &RuleReader::read_expression);
  for (Mask& mask : view.masks) validate(entry["mask"][mask.column], mask.expression, &RuleReader::read_expression);
  if (hashes(view) && base::contains(allow.functions, Name{"pg_catalog", "current_setting"})) {
    entry["mask"].fail("a hash mask cannot keep its key secret while allow.functions has current_setting");
  }
}

// Whether the columns are there, and tell rows apart as well as they did without the rules.
bool keeps_identity(const View& view, const std::vector<std::string>& columns) {
  return std::ranges::all_of(columns, [&](const std::string& column) {
    const Mask* mask = view.mask_on(column);
    return view.shows(column) && (mask == nullptr || mask->expression.empty());
  });
}

// A token equals only a token.
bool survives_the_rules(const Join& join) {
  const auto are_alike = [&](const std::string& here, const std::string& there) {
    return (join.from->mask_on(here) == nullptr) == (join.to->mask_on(there) == nullptr);
  };
  return keeps_identity(*join.from, join.columns) && keeps_identity(*join.to, join.to_columns) &&
         std::ranges::equal(join.columns, join.to_columns, are_alike);
}

// Only the database can tell a hidden column from a misspelled one.
void note_left_out(View& view, const Yaml& joins) {
  const auto note = [&](const std::vector<std::string>& columns, const char* key) {
    for (const std::string& column : columns) {
      if (!view.shows(column)) view.left_out.emplace_back(column, key);
    }
  };
  note(view.key, "key");
  for (const std::vector<std::string>& key : view.unique) note(key, "unique");
  for (const ColumnNotes& notes : view.columns) {
    note({notes.name}, "columns");
    if (!notes.unit_column.empty()) note({notes.unit_column}, "unit_column");
  }
  for (const Yaml& join : joins.items()) note(read_columns(join["columns"]), "joins");
}

// Without what would name a hidden column, or is no longer true of a masked one.
View as_shown(View view) {
  if (!keeps_identity(view, view.key)) view.key.clear();
  std::erase_if(view.unique, [&](const auto& key) { return !keeps_identity(view, key); });
  std::erase_if(view.columns, [&](const ColumnNotes& notes) { return !view.shows(notes.name); });
  for (ColumnNotes& notes : view.columns) {
    if (view.mask_on(notes.name) != nullptr) notes.values.clear();
    if (!view.shows(notes.unit_column)) notes.unit_column.clear();
  }
  return view;
}

View read_view(const Yaml& entry) {
  entry.expect_keys({"name", "description", "grain", "key", "unique", "bypasses_rls", "sql", "where", "barrier", "show",
                     "hide", "mask", "columns", "joins", "examples"});
  View view{.id = read_name(entry.required("name")),
            .description = entry["description"].text(),
            .grain = entry["grain"].text(),
            .key = read_columns(entry["key"]),
            .bypasses_rls = entry["bypasses_rls"].boolean()};
  if (view.id.schema.empty()) view.id.schema = "public";
  view.name = quote_name(view.id);
  read_rules(entry, view);
  for (const Yaml& key : entry["unique"].items()) {
    view.unique.push_back(read_columns(key));
    if (view.unique.back().empty()) key.fail("\"unique\" is a list of keys, each a list of columns: [[email]]");
  }
  for (const Yaml& column : entry["columns"].entries()) {
    column.expect_keys({"description", "values", "unit_column"});
    view.columns.push_back(
        {column.key(), column["description"].text(), column["values"].texts(), column["unit_column"].text()});
  }
  for (const Yaml& example : entry["examples"].items()) {
    example.expect_keys({"question", "sql"});
    view.examples.push_back({example.required("question").text(), example.required("sql").text()});
  }
  note_left_out(view, entry["joins"]);
  return view;
}

const View& read_target(const Yaml& reference, const Views& views) {
  const Name name = read_name(reference);
  const std::vector<const View*> matches = views.named(name);
  if (matches.size() > 1) reference.fail(fmt::format("several views are named {}; add the schema", quote_name(name)));
  if (matches.empty()) {
    const std::string meant = views.nearest_to(name);
    reference.fail(fmt::format("{} is not listed under views{}", quote_name(name),
                               meant.empty() ? "" : fmt::format("; did you mean {}?", meant)));
  }
  return *matches.front();
}

Join read_join(const Yaml& entry, const View& from, const Views& views) {
  entry.expect_keys({"columns", "references", "to"});
  Join join{read_columns(entry.required("columns")), &from, &read_target(entry.required("references"), views)};
  join.to_columns = entry["to"] ? read_columns(entry["to"]) : join.to->key;
  if (join.to_columns.empty())
    entry.fail(fmt::format("a join needs the key of {}; give that view a key", join.to->name));
  const auto is_target = [&](const auto& key) { return std::ranges::is_permutation(key, join.to_columns); };
  if (std::ranges::none_of(join.to->keys(), is_target)) {
    entry["to"].fail(fmt::format("[{}] is not a key of {}; if it is unique, list it under that view's \"unique\"",
                                 base::join(join.to_columns), join.to->name));
  }
  if (join.columns.size() != join.to_columns.size()) {
    entry.fail(fmt::format("the join needs one column for each in the key of {}: [{}]", join.to->name,
                           base::join(join.to_columns)));
  }
  return join;
}

}  // namespace

void read_views(const Yaml& list, Catalog& catalog) {
  std::vector<View> listed;
  std::unordered_set<std::string> names;
  for (const Yaml& entry : list.items()) {
    listed.push_back(read_view(entry));
    if (!names.insert(listed.back().name).second) entry.fail(listed.back().name + " is listed twice");
  }
  RuleReader reader(catalog, listed);
  for (std::size_t i = 0; i < listed.size(); ++i) validate_rules(list.items()[i], listed[i], reader, catalog.allow);
  catalog.ungoverned = reader.finish();
  for (std::size_t i = 0; i < listed.size(); ++i) {
    if (!listed[i].barrier && filter_calls(listed[i], {{"pg_catalog", "current_setting"}})) {
      list.items()[i]["barrier"].fail(
          "this entry's rows depend on a setting, so those that it leaves out are someone else's; remove \"barrier\"");
    }
  }

  // Joins are read against the keys as they were written.
  const Views written(listed);
  for (View& view : listed) view = as_shown(std::move(view));
  Views views(std::move(listed));
  for (std::size_t i = 0; i < views.size(); ++i) {
    std::vector<Join> joins;
    for (const Yaml& entry : list.items()[i]["joins"].items()) {
      Join join = read_join(entry, views[i], written);
      join.to = &views.require(join.to->id);
      if (survives_the_rules(join)) joins.push_back(std::move(join));
    }
    views.connect(views[i], std::move(joins));
  }
  catalog.views = std::move(views);
}

}  // namespace policy
