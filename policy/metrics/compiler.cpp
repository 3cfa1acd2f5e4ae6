#include "policy/metrics/compiler.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/metrics/definitions.h"
#include "policy/metrics/fresh_names.h"
#include "policy/metrics/groups.h"
#include "policy/metrics/periods.h"
#include "policy/metrics/summary.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

using base::Code;
using base::Error;
using Lines = std::vector<std::string>;

constexpr std::size_t most_list_items = 32;
constexpr std::size_t most_aggregates = 64;
constexpr std::size_t most_columns_in_where = 256;

void require_at_most(std::size_t most, std::size_t count, std::string_view what) {
  if (count > most)
    throw Error(Code::invalid_argument, fmt::format("There are {} {}; the limit is {}.", count, what, most),
                "Ask for less at once.");
}

std::vector<const Metric*> metrics_named(const std::vector<std::string>& names, const Catalog& catalog) {
  if (names.empty()) throw Error(Code::invalid_argument, "metrics is empty.", hint_on_metrics("", catalog));
  std::vector<const Metric*> metrics;
  for (const std::string& name : names) {
    const Metric* metric = find_metric(catalog, base::trimmed(name));
    if (metric == nullptr) {
      throw Error(Code::invalid_argument, fmt::format("There is no metric {}.", base::abbreviate(name)),
                  hint_on_metrics(name, catalog));
    }
    base::add_once(metrics, metric);
  }
  return metrics;
}

bool names_a_period(const NameParts& parts) { return parts.size() == 1 && is_period(parts[0]); }

std::string aliased(const std::string& sql, const std::string& name) {
  const std::string quoted = quote_identifier(name);
  return sql == quoted || sql.ends_with('.' + quoted) ? sql : sql + " AS " + quoted;
}

// Aggregates whose rows and groups are the same, so that one SELECT serves them all.
struct Grain {
  GroupedRows rows;
  std::vector<const Metric*> aggregates;
};

class Compiler {
 public:
  Compiler(const MetricRequest& request, const Catalog& catalog, const FactSource& facts_of)
      : request_(request),
        catalog_(catalog),
        asked_(metrics_named(request.metrics, catalog)),
        vocabulary_(asked_, catalog, facts_of) {}

  CompiledMetrics compile() {
    require_at_most(most_aggregates, vocabulary_.aggregates().size(), "aggregates behind these metrics");
    read_where();
    groups_ = groups_of(request_.by, vocabulary_, catalog_);
    for (const Metric* aggregate : vocabulary_.aggregates()) add_to_its_grain(*aggregate);
    Lines lines = grains_.size() == 1 ? select(grains_.front(), asked_) : select_from_all_grains();
    if (const Lines order = order_by(); !order.empty()) lines.push_back("ORDER BY " + base::join(order));
    if (request_.limit) lines.push_back(fmt::format("LIMIT {}", *request_.limit));
    result_.sql = base::join(lines, "\n");
    if (!overlapping_metrics_.empty()) {
      result_.warnings.push_back(
          {base::WarningCode::groups_overlap,
           fmt::format("A row behind {} can have several values of {}, and counts once under each. Every group is "
                       "right, but do not add them up: for a total, ask again without that in by.",
                       base::join(overlapping_metrics_, ", ", 5), base::join(overlapping_groups_, " and ", 5))});
    }
    return std::move(result_);
  }

 private:
  void read_where() {
    if (base::trimmed(request_.where).empty()) return;
    const Fragment where(request_.where, catalog_);
    if (where.has_subquery() && vocabulary_.is_restricted()) {
      throw Error(Code::invalid_argument, "where cannot have a subquery for these metrics.",
                  "Compare their dimensions and periods with values.");
    }
    require_at_most(most_columns_in_where, where.columns().size(), "columns in where");
    for (const Expr& each : where.expressions()) {
      const Node* left = each.is(Expr::Kind::comparison) ? each.first().node : nullptr;
      if (base::contains(where.columns(), left) && names_a_period(parts_of(*left)))
        require_fitting_dates(each, (*left)["fields"].last_name());
    }
    result_.has_foreign_joins = where.has_subquery();
    conditions_ = where.conjuncts(catalog_);
  }

  Reached reach_in_where(const Metric& aggregate, const NameParts& parts) {
    if (names_a_period(parts)) return vocabulary_.reach_period(aggregate, parts[0]);
    auto known = named_in_where_.find(parts);
    if (known == named_in_where_.end()) known = named_in_where_.emplace(parts, vocabulary_.dimension(parts)).first;
    return vocabulary_.reach_asked(aggregate, known->second);
  }

  void add_to_its_grain(const Metric& aggregate) {
    std::vector<Reached> groups;
    for (const Group& group : groups_) {
      groups.push_back(group.reached_from(aggregate, vocabulary_));
      if (!groups.back().is_on_a_many_side()) continue;
      base::add_once(overlapping_metrics_, aggregate.name);
      base::add_once(overlapping_groups_, group.name);
    }
    std::vector<RowCondition> conditions;
    for (const Fragment& fragment : conditions_) {
      RowCondition& condition = conditions.emplace_back(RowCondition{&fragment});
      for (const Node* column : fragment.columns())
        condition.columns[column] = reach_in_where(aggregate, parts_of(*column));
    }
    GroupedRows rows = grouped_rows(aggregate, groups, conditions);
    auto grain = std::ranges::find(grains_, rows, &Grain::rows);
    if (grain == grains_.end()) grain = grains_.insert(grain, {std::move(rows)});
    grain->aggregates.push_back(&aggregate);
    const Aggregate& definition = definitions_.try_emplace(&aggregate, aggregate, catalog_).first->second;
    result_.has_foreign_joins |= definition.has_subquery();
  }

  // `write` gives the value of an aggregate.
  std::string value_of(const Metric& metric, const Formula::MetricWriter& write) const {
    if (metric.view != nullptr) return write(metric);
    return Formula(metric, catalog_).sql([&](const Metric& term) {
      const std::string value = value_of(term, write);
      return term.view != nullptr && definitions_.at(&term).is_one_call() ? value : '(' + value + ')';
    });
  }

  Lines select_list(const Lines& groups, const std::vector<const Metric*>& metrics,
                    const Formula::MetricWriter& write) const {
    Lines lines;
    for (std::size_t i = 0; i < groups.size(); ++i) lines.push_back(aliased(groups[i], groups_[i].name));
    for (const Metric* metric : metrics)
      lines.push_back(value_of(*metric, write) + " AS " + quote_identifier(metric->name));
    for (std::size_t i = 0; i < lines.size(); ++i)
      lines[i] = (i == 0 ? "SELECT " : "  ") + lines[i] + (i + 1 < lines.size() ? "," : "");
    return lines;
  }

  void append_group_by(Lines& lines) const {
    Lines numbers;
    for (std::size_t i = 1; i <= groups_.size(); ++i) numbers.push_back(std::to_string(i));
    if (!numbers.empty()) lines.push_back("GROUP BY " + base::join(numbers));
  }

  Lines select(const Grain& grain, const std::vector<const Metric*>& metrics) const {
    Lines lines = select_list(grain.rows.groups, metrics, [&](const Metric& of) { return definitions_.at(&of).sql(); });
    lines.insert(lines.end(), grain.rows.lines.begin(), grain.rows.lines.end());
    append_group_by(lines);
    // Should an allowed function be no aggregate after all, this fails rather than list every row.
    const auto is_built_in = [&](const Metric* metric) { return definitions_.at(metric).is_built_in(); };
    if (groups_.empty() && !std::ranges::all_of(grain.aggregates, is_built_in)) lines.emplace_back("GROUP BY ()");
    return lines;
  }

  // The grains' rows are stacked and grouped again, which unlike a join also lines up the NULL groups. They are stacked
  // two at a time, since PostgreSQL would take a column that begins with two NULLs for text.
  Lines select_from_all_grains() const {
    FreshNames names;
    for (const View& view : catalog_.views) names.reserve(view.id.name);  // Which a subquery may read bare.
    Lines lines;
    const auto add_cte = [&](const std::string& wanted, std::string_view as, const Lines& body) {
      const std::string name = quote_identifier(names.take(wanted));
      const std::string open = fmt::format("{} {} {} (", lines.empty() ? "WITH" : "),", name, as);
      if (!lines.empty()) lines.pop_back();
      append_block(lines, open, body, ")");
      return name;
    };
    Lines groups;
    for (const Group& group : groups_) groups.push_back(quote_identifier(group.name));

    std::string stack;
    Lines stacked = groups;
    for (const Grain& grain : grains_) {
      // Inlined, each grain would be left to a single worker.
      const std::string own =
          add_cte("of_" + grain.aggregates[0]->view->id.name, "AS MATERIALIZED", select(grain, grain.aggregates));
      Lines upper = stacked;
      Lines lower = groups;
      lower.resize(stacked.size(), "NULL");
      for (const Metric* aggregate : grain.aggregates) {
        stacked.push_back(quote_identifier(aggregate->name));
        upper.push_back("NULL AS " + stacked.back());
        lower.push_back(stacked.back());
      }
      stack = stack.empty() ? own
                            : add_cte("stacked", "AS",
                                      {fmt::format("SELECT {} FROM {}", base::join(upper), stack), "UNION ALL",
                                       fmt::format("SELECT {} FROM {}", base::join(lower), own)});
    }
    const auto pick = [&](const Metric& of) { return definitions_.at(&of).picked_from(quote_identifier(of.name)); };
    std::ranges::move(select_list(groups, asked_, pick), std::back_inserter(lines));
    lines.push_back("FROM " + stack);
    append_group_by(lines);
    return lines;
  }

  std::string result_column(const std::string& name) const {
    Lines names;
    for (const Group& group : groups_) {
      if (same_but_for_case(group.asked_as, name) && !name.empty()) return group.name;
      names.push_back(group.name);
    }
    for (const Metric* metric : asked_) names.push_back(metric->name);
    for (const std::string& known : names) {
      if (same_but_for_case(known, name) || quote_identifier(known) == name) return known;
    }
    throw Error(Code::invalid_argument, fmt::format("The result has no column {} to order by.", base::abbreviate(name)),
                fmt::format("Its columns are {}. Each may be followed by desc.", base::join(names)));
  }

  // The groups break ties, so that a limit always keeps the same rows.
  Lines order_by() const {
    Lines items;
    Lines used;
    for (const std::string& asked : request_.order_by) {
      std::string name = base::trimmed(asked);
      const bool descends = base::ascii_lower(name).ends_with(" desc");
      if (descends || base::ascii_lower(name).ends_with(" asc")) name = base::trimmed(name.substr(0, name.rfind(' ')));
      used.push_back(result_column(name));
      items.push_back(quote_identifier(used.back()) + (descends ? " DESC NULLS LAST" : ""));
    }
    for (const Group& group : groups_) {
      if (!base::contains(used, group.name)) items.push_back(quote_identifier(group.name));
    }
    return items;
  }

  const MetricRequest& request_;
  const Catalog& catalog_;
  const std::vector<const Metric*> asked_;
  Vocabulary vocabulary_;
  std::vector<Fragment> conditions_;
  std::map<NameParts, Dimension> named_in_where_;
  std::vector<Group> groups_;
  std::vector<Grain> grains_;
  std::map<const Metric*, Aggregate> definitions_;
  Lines overlapping_metrics_;
  Lines overlapping_groups_;
  CompiledMetrics result_;
};

}  // namespace

CompiledMetrics compile_metrics(const MetricRequest& request, const Catalog& catalog, const FactSource& facts_of) {
  require_at_most(most_list_items, request.metrics.size(), "names in metrics");
  require_at_most(most_list_items, request.by.size(), "names in by");
  require_at_most(most_list_items, request.order_by.size(), "names in order_by");
  return Compiler(request, catalog, facts_of).compile();
}

}  // namespace policy
