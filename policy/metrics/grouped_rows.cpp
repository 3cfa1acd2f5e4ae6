#include "policy/metrics/grouped_rows.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/bind/nulls.h"
#include "policy/metrics/fresh_names.h"
#include "policy/metrics/periods.h"

namespace policy {
namespace {

using base::Code;
using base::Error;
using Lines = std::vector<std::string>;

constexpr std::size_t most_joined_views = 32;

bool starts_with(const JoinPath& path, const JoinPath& start) {
  return path.size() >= start.size() && std::equal(start.begin(), start.end(), path.begin());
}

// The path up to and with its first step to many rows; empty if it has none.
JoinPath many_side_of(const JoinPath& path) {
  const auto step = std::ranges::find_if(path, &JoinStep::is_to_many);
  return step == path.end() ? JoinPath() : JoinPath(path.begin(), step + 1);
}

void append_where(Lines& lines, const std::vector<Lines>& conditions) {
  for (const Lines& condition : conditions) {
    lines.push_back((&condition == &conditions.front() ? "WHERE " : "  AND ") + condition.front());
    lines.insert(lines.end(), condition.begin() + 1, condition.end());
  }
}

class RowWriter {
 public:
  RowWriter(const Metric& metric, const std::vector<Reached>& groups, const std::vector<RowCondition>& conditions)
      : metric_(metric), groups_(groups), conditions_(conditions) {
    sources_.push_back({{}, metric.view, aliases_.take(metric.view->id.name)});
    for (const RowCondition& condition : conditions) {
      for (const std::string& name : condition.fragment->inner_names()) aliases_.reserve(name);
    }
    for (const Reached& group : groups) add_sources(group.path);
    for (const RowCondition& condition : conditions) {
      for (const Node* column : condition.fragment->columns()) add_sources(condition.columns.at(column).path);
    }
    for (const Reached& group : groups) rows_.groups.push_back(sql_of(group));
  }

  GroupedRows write() {
    if (metric_.view->keys().empty() && std::ranges::any_of(groups_, &Reached::is_on_a_many_side)) refuse_keyless();
    std::vector<const Joined*> many_sides;
    for (const Joined& source : sources_) {
      if (!source.path.empty() && many_side_of(source.path) == source.path) many_sides.push_back(&source);
    }
    if (std::ranges::all_of(many_sides, [&](const Joined* side) { return stands_apart(side->path); })) {
      write_side_by_side(many_sides);
    } else {
      write_by_key();
    }
    return std::move(rows_);
  }

 private:
  struct Joined {
    JoinPath path;
    const View* view;
    std::string alias;

    std::string column(const std::string& name) const { return quote_name({alias, name}); }
    std::string sql() const { return view->name + (alias == view->id.name ? "" : " AS " + quote_identifier(alias)); }
  };

  const Joined& source_at(const JoinPath& path) const { return *std::ranges::find(sources_, path, &Joined::path); }

  void add_sources(const JoinPath& whole) {
    JoinPath path;
    for (const JoinStep& step : whole) {
      path.push_back(step);
      if (std::ranges::find(sources_, path, &Joined::path) != sources_.end()) continue;
      if (sources_.size() == most_joined_views) {
        throw Error(Code::invalid_argument,
                    fmt::format("{} would be joined to more than {} views.", metric_.name, most_joined_views - 1),
                    "Name fewer in by and where.");
      }
      sources_.push_back({path, &step.target(), aliases_.take(step.target().id.name)});
    }
  }

  [[noreturn]] void refuse_keyless() const {
    throw Error(Code::invalid_argument,
                fmt::format("{} has no usable key, by which {} could count each of its rows once.", metric_.view->name,
                            metric_.name),
                "Name only its own columns and those of the views that it references. An administrator can give it a "
                "key in the catalog.");
  }

  std::string sql_of(const Reached& value) const {
    const std::string column = source_at(value.path).column(value.column);
    return value.period.empty() ? column : period_sql(value.period, column);
  }

  std::string sql_of(const RowCondition& condition) const {
    const Node& root = condition.fragment->root();
    std::string sql =
        condition.fragment->sql([&](const Node& column) { return sql_of(condition.columns.at(&column)); });
    if (root["boolop"].text() == "OR_EXPR") return '(' + sql + ')';
    const auto compared = condition.columns.find(&root["lexpr"]);
    if (compared == condition.columns.end() || compared->second.period.empty()) return sql;
    const Reached& time = compared->second;
    return bounded_sql(std::move(sql), condition.fragment->bound(), time.period,
                       source_at(time.path).column(time.column));
  }

  static std::size_t columns_within(const RowCondition& condition, const JoinPath& side) {
    return static_cast<std::size_t>(std::ranges::count_if(
        condition.columns, [&](const auto& column) { return many_side_of(column.second.path) == side; }));
  }

  // Whether the conditions drop every row that has no match there.
  bool needs_a_match(const JoinPath& path) const {
    return std::ranges::any_of(conditions_, [&](const RowCondition& condition) {
      const NullColumns unmatched(
          [&](const Expr& column) { return starts_with(condition.columns.at(column.node).path, path); });
      return unmatched.rejects_null(condition.fragment->bound()) != nullptr;
    });
  }

  // Whether all that is asked of it is `side.key IS NULL`, which no row of its own can pass.
  bool needs_no_match(const JoinPath& side) const {
    if (std::ranges::any_of(groups_, [&](const Reached& group) { return starts_with(group.path, side); })) return false;
    const auto is_about_it = [&](const RowCondition& condition) { return columns_within(condition, side) > 0; };
    if (std::ranges::count_if(conditions_, is_about_it) != 1) return false;
    const RowCondition& condition = *std::ranges::find_if(conditions_, is_about_it);
    const Expr& test = condition.fragment->bound();
    if (!test.is(Expr::Kind::comparison, "IS NULL") || test.is_negated || !test.first().is(Expr::Kind::column))
      return false;
    const Reached& value = condition.columns.at(test.first().node);
    return value.path == side && (base::contains(side.back().target().key, value.column) ||
                                  base::contains(side.back().target_columns(), value.column));
  }

  // Whether its rows can be filtered before they are joined.
  bool stands_apart(const JoinPath& side) const {
    bool is_filtered = false;
    for (const RowCondition& condition : conditions_) {
      const std::size_t count = columns_within(condition, side);
      if (count > 0 && count < condition.columns.size()) return false;
      is_filtered |= count > 0;
    }
    return !is_filtered || needs_a_match(side) || needs_no_match(side);
  }

  std::vector<Lines> conditions_within(const JoinPath& side) const {
    std::vector<Lines> found;
    for (const RowCondition& condition : conditions_) {
      const std::size_t count = columns_within(condition, side);
      if (count == condition.columns.size() && (count > 0 || side.empty())) found.push_back({sql_of(condition)});
    }
    return found;
  }

  std::string join_word(const Joined& source) const { return needs_a_match(source.path) ? "JOIN" : "LEFT JOIN"; }

  std::string link_of(const Joined& source) const {
    const JoinStep& step = source.path.back();
    const Joined& parent = source_at({source.path.begin(), source.path.end() - 1});
    Lines pairs;
    for (std::size_t i = 0; i < step.source_columns().size(); ++i)
      pairs.push_back(source.column(step.target_columns()[i]) + " = " + parent.column(step.source_columns()[i]));
    return base::join(pairs, " AND ");
  }

  // FROM `first`, with what is joined beyond it.
  Lines from(const Joined& first, bool with_other_sides = false) const {
    Lines lines{"FROM " + first.sql()};
    for (const Joined& source : sources_) {
      if (&source == &first || (!with_other_sides && many_side_of(source.path) != first.path)) continue;
      lines.push_back(fmt::format("{} {} ON {}", join_word(source), source.sql(), link_of(source)));
    }
    return lines;
  }

  // Selects `links` and the chosen groups in a subquery called `alias`, from which those groups are then read.
  std::string select_distinct(const Joined& source, const std::vector<std::string>& links,
                              const std::vector<std::size_t>& chosen, const std::string& alias) {
    FreshNames names;
    Lines items;
    for (const std::string& link : links) items.push_back(source.column(names.take(link)));
    for (const std::size_t i : chosen) {
      const std::string name = names.take(groups_[i].period.empty() ? groups_[i].column : groups_[i].period);
      items.push_back(rows_.groups[i] + (name == groups_[i].column ? "" : " AS " + quote_identifier(name)));
      rows_.groups[i] = quote_name({alias, name});
    }
    return "SELECT DISTINCT " + base::join(items);
  }

  void write_side_by_side(const std::vector<const Joined*>& many_sides) {
    rows_.lines = from(sources_.front());
    std::vector<Lines> outer = conditions_within({});
    for (const Joined* side : many_sides) {
      std::vector<std::size_t> chosen;
      for (std::size_t i = 0; i < groups_.size(); ++i) {
        if (many_side_of(groups_[i].path) == side->path) chosen.push_back(i);
      }
      Lines inner = from(*side);
      std::vector<Lines> conditions = conditions_within(side->path);
      if (chosen.empty()) {
        const bool is_absent = needs_no_match(side->path);
        if (is_absent) conditions.clear();
        inner.front().insert(0, "SELECT 1 ");
        conditions.insert(conditions.begin(), Lines{link_of(*side)});
        append_where(inner, conditions);
        append_block(outer.emplace_back(), is_absent ? "NOT EXISTS (" : "EXISTS (", inner, ")");
        continue;
      }
      inner.insert(inner.begin(), select_distinct(*side, side->path.back().target_columns(), chosen, side->alias));
      append_where(inner, conditions);
      append_block(rows_.lines, join_word(*side) + " (", inner,
                   fmt::format(") AS {} ON {}", quote_identifier(side->alias), link_of(*side)));
    }
    append_where(rows_.lines, outer);
  }

  void write_by_key() {
    const Joined& own = sources_.front();
    const std::vector<std::string>& key = own.view->key;
    if (key.empty()) refuse_keyless();
    const std::string alias = aliases_.take("matches");
    std::vector<std::size_t> all(groups_.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = i;
    std::vector<Lines> conditions;
    conditions.reserve(conditions_.size());
    for (const RowCondition& condition : conditions_) conditions.push_back({sql_of(condition)});
    Lines pairs;
    for (const std::string& part : key) pairs.push_back(quote_name({alias, part}) + " = " + own.column(part));

    Lines inner = from(own, true);
    inner.insert(inner.begin(), select_distinct(own, key, all, alias));
    append_where(inner, conditions);
    rows_.lines = {"FROM " + own.sql()};
    append_block(rows_.lines, "JOIN (", inner, fmt::format(") AS {} ON {}", alias, base::join(pairs, " AND ")));
  }

  const Metric& metric_;
  const std::vector<Reached>& groups_;
  const std::vector<RowCondition>& conditions_;
  FreshNames aliases_;
  std::vector<Joined> sources_;  // The metric's view first, and each after the one that it is joined to.
  GroupedRows rows_;
};

}  // namespace

bool Reached::is_on_a_many_side() const { return std::ranges::any_of(path, &JoinStep::is_to_many); }

GroupedRows grouped_rows(const Metric& metric, const std::vector<Reached>& groups,
                         const std::vector<RowCondition>& conditions) {
  return RowWriter(metric, groups, conditions).write();
}

void append_block(Lines& lines, std::string open, const Lines& inner, std::string close) {
  lines.push_back(std::move(open));
  for (const std::string& line : inner) lines.push_back("  " + line);
  lines.push_back(std::move(close));
}

}  // namespace policy
