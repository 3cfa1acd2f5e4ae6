#include "server/admin/dbt/metrics.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/json_reader.h"
#include "base/text.h"
#include "policy/metrics/definitions.h"

namespace admin {
namespace {

using base::member;
using base::text_at;
using nlohmann::json;
using Filters = std::vector<const json*>;

[[noreturn]] void leave_out(std::string why) { throw base::Error(base::Code::invalid_argument, std::move(why)); }

const json* item_named(const json& items, const std::string& name) {
  const std::vector<const json*> all = parts_of(items);
  const auto found = std::ranges::find_if(all, [&](const json* item) { return text_at(*item, "name") == name; });
  return found == all.end() ? nullptr : *found;
}

// Of a measure, dimension or entity: by default the column of its name.
std::string expression_of(const json& holder, const std::string& name) {
  const json& expression = member(holder, "expr");
  return expression.is_null()
             ? name
             : base::trimmed(expression.is_string() ? base::text_of(expression) : base::compact(expression));
}

// The line break ends a comment.
std::string closed(const std::string& sql) { return sql + (sql.find("--") == std::string::npos ? "" : "\n"); }

std::string aggregate_of(const json& measure, const std::string& value) {
  static const std::map<std::string, std::string_view> forms{
      {"sum", "sum({})"},
      {"min", "min({})"},
      {"max", "max({})"},
      {"average", "avg({})"},
      {"count", "count({})"},
      {"count_distinct", "count(DISTINCT {})"},
      {"sum_boolean", "sum(CASE WHEN {} THEN 1 ELSE 0 END)"},
      {"median", "percentile_cont(0.5) WITHIN GROUP (ORDER BY {})"}};
  if (!member(measure, "non_additive_dimension").is_null()) leave_out("it has a non-additive dimension.");
  const std::string kind = base::ascii_lower(text_at(measure, "agg"));
  if (const auto form = forms.find(kind); form != forms.end())
    return fmt::format(fmt::runtime(form->second), closed(value));
  const json& parameters = member(measure, "agg_params");
  if (kind != "percentile" || !member(parameters, "percentile").is_number())
    leave_out(fmt::format("its aggregation, {}, is unknown.", kind));
  return fmt::format("percentile_{}({}) WITHIN GROUP (ORDER BY {})",
                     member(parameters, "use_discrete_percentile") == true ? "disc" : "cont",
                     base::compact(member(parameters, "percentile")), closed(value));
}

// What {{ Dimension('order__status') }} or {{ Entity('customer') }} stands for, if it lies in the model's own row.
std::string own_value(std::string call, const json& model) {
  std::erase_if(call, [](char c) { return c == ' ' || c == '\n' || c == '\'' || c == '"'; });
  std::vector<std::string> own_names{text_at(model, "primary_entity")};
  for (const json* entity : parts_of(member(model, "entities"))) {
    const std::string name = text_at(*entity, "name");
    if (call == fmt::format("Entity({})", name)) return expression_of(*entity, name);
    if (base::is_any_of(text_at(*entity, "type"), {"primary", "unique"})) own_names.push_back(name);
  }
  for (const json* dimension : parts_of(member(model, "dimensions"))) {
    if (text_at(*dimension, "type") == "time") continue;  // dbt cuts it to its grain.
    const std::string name = text_at(*dimension, "name");
    if (call == fmt::format("Dimension({})", name)) return expression_of(*dimension, name);
    for (const std::string& entity : own_names) {
      if (call == fmt::format("Dimension({}__{})", entity, name)) return expression_of(*dimension, name);
    }
  }
  leave_out(fmt::format("its filter reads {}, which is a time or is not of its own model.", call));
}

std::string condition_of(const Filters& filters, const json& model) {
  std::vector<std::string> conditions;
  for (const json* filter : filters) {
    if (!filter->is_null() && !member(*filter, "where_filters").is_array())
      leave_out("its filter has an unknown form.");
    for (const json* part : parts_of(member(*filter, "where_filters"))) {
      std::string text = base::trimmed(text_at(*part, "where_sql_template"));
      for (std::size_t open = 0; (open = text.find("{{", open)) != std::string::npos;) {
        const std::size_t length = text.find("}}", open) - open;
        const std::string value = own_value(text.substr(open + 2, length - 2), model);
        const std::string sql = policy::parse_name(value) ? value : '(' + closed(value) + ')';
        text.replace(open, length + 2, sql);
        open += sql.size();
      }
      conditions.push_back(closed(text));
    }
  }
  return conditions.size() > 1 ? '(' + base::join(conditions, ") AND (") + ')' : base::join(conditions);
}

// Empty unless it is a column that the view shows.
std::string time_of(const json& measure, const json& model, const policy::View& view) {
  std::string name = text_at(measure, "agg_time_dimension");
  if (name.empty()) name = text_at(member(model, "defaults"), "agg_time_dimension");
  const json* dimension = item_named(member(model, "dimensions"), name);
  const auto column = dimension != nullptr ? policy::parse_name(expression_of(*dimension, name)) : std::nullopt;
  return column && column->schema.empty() && view.shows(column->name) ? policy::quote_identifier(column->name) : "";
}

class MetricImport {
 public:
  MetricImport(const DbtManifest& manifest, policy::Catalog catalog)
      : manifest_(manifest), catalog_(std::move(catalog)) {}

  DbtMetrics run() {
    std::vector<const json*> all = parts_of(member(manifest_.json(), "metrics"));
    // A ratio comes after the metrics that it names.
    std::stable_partition(all.begin(), all.end(),
                          [](const json* metric) { return text_at(*metric, "type") != "ratio"; });
    std::vector<std::string> left_out;
    for (const json* metric : all) {
      const std::size_t count = catalog_.metrics.size();
      try {
        import(*metric);
      } catch (const base::Error& why) {
        catalog_.metrics.resize(count);
        left_out.push_back(text_at(*metric, "name") + ": " + why.message);
      }
    }
    return {std::move(catalog_.metrics), std::move(left_out)};
  }

 private:
  void import(const json& node) {
    const std::string kind = text_at(node, "type");
    if (kind != "simple" && kind != "ratio")
      leave_out(kind.empty() ? "it is from before dbt 1.6." : fmt::format("it is a {} metric.", kind));
    policy::Metric metric = kind == "simple" ? simple(node, {}) : ratio(node);
    metric.description = base::trimmed(text_at(node, "description"));
    add(std::move(metric), text_at(node, "name"));
  }

  void add(policy::Metric metric, const std::string& name) {
    policy::require_new_metric_name(name, catalog_);
    metric.name = name;
    catalog_.metrics.push_back(std::move(metric));
  }

  // The semantic model and what it aggregates. Newer releases put the latter in the metric itself.
  std::pair<const json*, const json*> measure_of(const json& parameters) const {
    const json& models = member(manifest_.json(), "semantic_models");
    if (const json& own = member(parameters, "metric_aggregation_params"); member(parameters, "measure").is_null()) {
      if (const json* model = item_named(models, text_at(own, "semantic_model"))) return {model, &own};
    }
    for (const json* model : parts_of(models)) {
      const json* measure = item_named(member(*model, "measures"), text_at(member(parameters, "measure"), "name"));
      if (measure != nullptr) return {model, measure};
    }
    leave_out("its measure is in no semantic model.");
  }

  const policy::View& view_of(const json& model) const {
    const json& relation = member(model, "node_relation");
    const DbtManifest::Model* named = manifest_.model_named(text_at(model, "model"), model);
    const policy::Name name =
        named != nullptr ? named->name : policy::Name{text_at(relation, "schema_name"), text_at(relation, "alias")};
    const std::vector<const policy::View*> views = catalog_.views.named(name);
    if (views.size() != 1) leave_out(quote_name(name) + " is not among the views.");
    return *views.front();
  }

  policy::Metric simple(const json& node, Filters filters) const {
    const json& parameters = member(node, "type_params");
    const json& input = member(parameters, "measure");
    const auto [model, measure] = measure_of(parameters);
    policy::Metric metric{.view = &view_of(*model)};
    metric.time = time_of(*measure, *model, *metric.view);
    // Without a measure, the expression stands in either of two places.
    const json& holder = input.is_null() && member(*measure, "expr").is_null() ? parameters : *measure;
    metric.sql = aggregate_of(*measure, expression_of(holder, text_at(input.is_null() ? node : *measure, "name")));
    filters.insert(filters.end(), {&member(node, "filter"), &member(input, "filter")});
    if (const std::string condition = condition_of(filters, *model); !condition.empty())
      metric.sql += " FILTER (WHERE " + condition + ')';
    const json& fill = member(input.is_null() ? parameters : input, "fill_nulls_with");
    if (fill.is_number() && !metric.sql.starts_with("count("))
      metric.sql = fmt::format("coalesce({}, {})", metric.sql, base::compact(fill));
    policy::Aggregate(metric, catalog_).sql();  // Which refuses what the loader would.
    return metric;
  }

  policy::Metric ratio(const json& node) {
    const std::string numerator = term_of(node, "numerator");
    return {.formula = numerator + " / " + term_of(node, "denominator")};
  }

  // One with a filter becomes a metric of its own.
  std::string term_of(const json& ratio, const char* side) {
    const json& input = member(member(ratio, "type_params"), side);
    std::string name = text_at(input, "name");
    if (!member(input, "offset_window").is_null() || !member(input, "offset_to_grain").is_null())
      leave_out(fmt::format("its {} has an offset in time.", side));
    const json* term = item_named(member(manifest_.json(), "metrics"), name);
    if (term == nullptr || text_at(*term, "type") != "simple" || policy::find_metric(catalog_, name) == nullptr)
      leave_out(fmt::format("its {}, {}, is not a simple metric that was imported.", side, name));
    if (!member(input, "filter").is_null() || !member(ratio, "filter").is_null()) {
      name = fmt::format("{}_{}", text_at(ratio, "name"), side);
      add(simple(*term, {&member(input, "filter"), &member(ratio, "filter")}), name);
    }
    return policy::quote_identifier(name);
  }

  const DbtManifest& manifest_;
  policy::Catalog catalog_;
};

}  // namespace

DbtMetrics import_dbt_metrics(const DbtManifest& manifest, policy::Catalog catalog) {
  return MetricImport(manifest, std::move(catalog)).run();
}

}  // namespace admin
