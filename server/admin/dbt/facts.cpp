#include "server/admin/dbt/facts.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/json_reader.h"
#include "base/text.h"
#include "server/admin/relations/definitions.h"

namespace admin {
namespace {

using base::member;
using base::text_at;
using nlohmann::json;

Names texts_in(const json& list) {
  Names texts;
  for (const json* item : parts_of(list)) {
    if (item->is_primitive() && !item->is_null())
      texts.push_back(item->is_string() ? base::text_of(*item) : base::compact(*item));
  }
  return texts;
}

// None, unless all are there.
Names columns_of(Relation& relation, const Names& names) {
  Names columns;
  for (const std::string& name : names) {
    const Column* column = column_of(relation, name);
    if (column == nullptr) return {};
    columns.push_back(column->name);
  }
  return columns;
}

// Of "(a, b)".
Names names_in_parentheses(std::string_view text) {
  Names names;
  for (std::size_t at = text.find('('); at < text.size() && text[at] != ')';) {
    const std::size_t end = text.find_first_of(",)", at + 1);
    names.push_back(base::trimmed(text.substr(at + 1, end - at - 1)));
    at = end;
  }
  return names;
}

class DbtFacts {
 public:
  DbtFacts(const DbtManifest& manifest, Relations& relations) : manifest_(manifest), relations_(relations) {}

  void read_model(const json& node, Relation& relation) {
    describe(relation.comment, node);
    for (const json* constraint : parts_of(member(node, "constraints"))) {
      read_constraint(*constraint, node, relation, texts_in(member(*constraint, "columns")));
    }
    for (const json* described : parts_of(member(node, "columns"))) {
      Column* column = column_of(relation, text_at(*described, "name"));
      if (column == nullptr) continue;
      describe(column->comment, *described);
      for (const json* constraint : parts_of(member(*described, "constraints"))) {
        read_constraint(*constraint, node, relation, {column->name});
      }
    }
  }

  void read_test(const json& test) {
    const json& metadata = member(test, "test_metadata");
    const json& arguments = member(metadata, "kwargs");
    const auto attached = manifest_.models().find(text_at(test, "attached_node"));
    Relation* relation =
        relation_of(attached != manifest_.models().end() ? &attached->second
                                                         : manifest_.model_named(text_at(arguments, "model"), test),
                    relations_);
    if (relation == nullptr) return;
    const std::string kind = text_at(metadata, "name");
    const std::string column = text_at(arguments, "column_name");
    if (kind == "relationships") {
      add_foreign_key(*relation, {column}, manifest_.model_named(text_at(arguments, "to"), test),
                      {text_at(arguments, "field")});
    }
    // One that covers only some rows, or that may fail, proves nothing of them all.
    const json& config = member(test, "config");
    if (!text_at(config, "where").empty() || base::ascii_lower(text_at(config, "severity")) == "warn") return;
    if (kind == "unique") add_key(*relation, {column});
    if (kind == "unique_combination_of_columns")
      add_key(*relation, texts_in(member(arguments, "combination_of_columns")));
    if (kind == "accepted_values") add_values(*relation, column, texts_in(member(arguments, "values")));
    if (kind == "not_null") not_null_.emplace(relation->id, base::ascii_lower(column));
  }

  // After the database's own: the primary one, then those that are never NULL, each in the order of the columns.
  void settle_keys() {
    for (auto& [relation, keys] : keys_) {
      const auto rank = [this, &of = *relation](const DbtKey& key) {
        const auto is_not_null = [&](const std::string& part) {
          return not_null_.contains({of.id, base::ascii_lower(part)});
        };
        return std::tuple(!key.is_primary, !std::ranges::all_of(key.columns, is_not_null), of.column(key.columns[0]));
      };
      std::ranges::stable_sort(keys, {}, rank);
      for (DbtKey& key : keys) base::add_once(relation->keys, std::move(key.columns));
    }
    // Sources often have no tests of their own.
    for (auto& [relation, columns] : pointed_at_) {
      if (relation->keys.empty()) relation->keys.push_back(std::move(columns));
    }
  }

 private:
  struct DbtKey {
    Names columns;
    bool is_primary;
  };

  static void describe(std::string& comment, const json& node) {
    if (std::string text = base::trimmed(text_at(node, "description")); !text.empty()) comment = std::move(text);
  }

  void read_constraint(const json& constraint, const json& node, Relation& relation, const Names& columns) {
    const std::string kind = text_at(constraint, "type");
    const std::string expression = text_at(constraint, "expression");
    if (kind == "primary_key" || kind == "unique") add_key(relation, columns, kind == "primary_key");
    if (kind == "check") {
      const auto [column, values] = texts_listed_by(expression);
      add_values(relation, column, values);
    }
    if (kind != "foreign_key") return;
    if (const std::string to = text_at(constraint, "to"); !to.empty()) {
      add_foreign_key(relation, columns, manifest_.model_named(to, node), texts_in(member(constraint, "to_columns")));
    } else if (const std::size_t list = expression.rfind('('); list != std::string::npos) {
      // Before dbt 1.9, as in "shop.customers (id)".
      add_foreign_key(relation, columns, manifest_.model_named(expression.substr(0, list), node),
                      names_in_parentheses(expression.substr(list)));
    }
  }

  void add_key(Relation& relation, const Names& names, bool is_primary = false) {
    if (Names key = columns_of(relation, names); !key.empty()) keys_[&relation].push_back({std::move(key), is_primary});
  }

  // The database's own list is enforced, so it stays.
  static void add_values(Relation& relation, const std::string& name, const Names& values) {
    Column* column = column_of(relation, name);
    if (column != nullptr && column->values.empty() && column->category != 'B') column->values = values;
  }

  void add_foreign_key(Relation& relation, const Names& names, const DbtManifest::Model* to, const Names& to_names) {
    Relation* target = relation_of(to, relations_);
    if (target == nullptr) return;
    ForeignKey key{columns_of(relation, names), target->id, columns_of(*target, to_names)};
    if (key.columns.empty() || key.columns.size() != key.target_columns.size()) return;
    pointed_at_.emplace(target, key.target_columns);
    base::add_once(relation.foreign_keys, std::move(key));
  }

  const DbtManifest& manifest_;
  Relations& relations_;
  std::map<Relation*, std::vector<DbtKey>> keys_;
  std::map<Relation*, Names> pointed_at_;
  std::set<std::pair<Id, std::string>> not_null_;
};

}  // namespace

void add_dbt_facts(const DbtManifest& manifest, Relations& relations) {
  DbtFacts facts(manifest, relations);
  Names missing;
  for (const auto& [id, model] : manifest.models()) {
    if (Relation* relation = relation_of(&model, relations)) {
      facts.read_model(*model.node, *relation);
    } else {
      missing.push_back(quote_name(model.name));
    }
  }
  if (missing.size() == manifest.models().size()) {
    throw std::runtime_error(
        fmt::format("none of the manifest's models ({}) is among those drafted; use the manifest of the dbt target "
                    "that built this database",
                    base::join(missing, ", ", 3)));
  }
  for (const json* node : parts_of(member(manifest.json(), "nodes"))) {
    if (text_at(*node, "resource_type") == "test") facts.read_test(*node);
  }
  facts.settle_keys();
  trace_views(relations);  // The new keys may prove those of views.
}

Relation* relation_of(const DbtManifest::Model* model, Relations& relations) {
  if (model == nullptr) return nullptr;
  const auto found = relations.ids_by_name.find(quote_name(model->name));
  return found == relations.ids_by_name.end() ? nullptr : &relations.by_id.at(found->second);
}

Column* column_of(Relation& relation, const std::string& name) {
  for (const std::string& spelling : {name, policy::parse_name(name).value_or(policy::Name()).name}) {
    const auto found = std::ranges::find(relation.columns, spelling, &Column::name);
    if (found != relation.columns.end()) return &*found;
  }
  return nullptr;
}

}  // namespace admin
