// Random schemas and requests, against an oracle that follows each row's references in memory.
// METRICS_SCHEMAS makes the run longer.
#include <fmt/core.h>

#include <map>
#include <set>

#include "base/os/user.h"
#include "base/text.h"
#include "tests/generator/dice.h"
#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace test::metrics_property_test {
namespace {

using Value = std::optional<int>;

struct Row {
  Value kind;    // 0 to 2
  Value amount;  // 0 to 9
  Value month;   // 1 to 3
};

// Each table but the first is linked to an earlier one, in either direction, so there are fans and chasms.
struct Link {
  std::size_t from;
  std::size_t to;
  std::vector<Value> targets;  // For each row of `from`.
  bool is_one_to_one;
};

struct Schema {
  std::string name;
  std::vector<std::vector<Row>> tables;
  std::vector<Link> links;
};

Value or_null(Dice& dice, std::size_t value) { return dice.one_in(5) ? Value() : Value(static_cast<int>(value)); }
std::string literal(const Value& value) { return value ? std::to_string(*value) : "NULL"; }

Schema random_schema(Dice& dice, std::string name) {
  Schema schema{std::move(name)};
  for (std::size_t table = 0, count = 3 + dice.below(4); table < count; ++table) {
    for (Row& row : schema.tables.emplace_back(dice.one_in(12) ? 0 : 2 + dice.below(9)))
      row = {or_null(dice, dice.below(3)), or_null(dice, dice.below(10)), or_null(dice, 1 + dice.below(3))};
    if (table == 0) continue;
    Link link{table, dice.below(table), {}, dice.one_in(6)};
    if (dice.one_in(3)) std::swap(link.from, link.to);
    for (std::size_t row = 0; row < schema.tables[link.from].size(); ++row)
      link.targets.push_back(or_null(dice, link.is_one_to_one ? row : dice.below(schema.tables[link.to].size() + 1)));
    schema.links.push_back(std::move(link));
  }
  return schema;
}

// Odd tables have a key of two columns.
std::string key_of(std::size_t table, const std::string& prefix = "") {
  return table % 2 == 0 ? prefix + "id" : fmt::format("{0}id, {0}part", prefix);
}
std::string key_values(const Value& row, std::size_t table) {
  if (table % 2 == 0) return literal(row) + ", 0";
  return row ? fmt::format("{}, {}", *row / 2, *row % 2) : "NULL, 0";
}

std::string script_of(const Schema& schema) {
  std::string script = fmt::format("CREATE SCHEMA {0}; SET search_path = {0};\n", schema.name);
  for (std::size_t table = 0; table < schema.tables.size(); ++table) {
    std::string columns = "id int, part int, kind int, amount int, at timestamptz";
    for (const Link& link : schema.links) {
      if (link.from == table) columns += fmt::format(", t{0}_id int, t{0}_part int", link.to);
    }
    script += fmt::format("CREATE TABLE t{} ({});\n", table, columns);
    for (std::size_t i = 0; i < schema.tables[table].size(); ++i) {
      const Row& row = schema.tables[table][i];
      script += fmt::format("INSERT INTO t{} VALUES ({}, {}, {}, make_timestamptz(2026, {}, {}, 0, 0, 0, 'UTC')", table,
                            key_values(static_cast<int>(i), table), literal(row.kind), literal(row.amount),
                            literal(row.month), i % 2 == 0 ? 1 : 28);
      for (const Link& link : schema.links) {
        if (link.from == table) script += ", " + key_values(link.targets[i], link.to);
      }
      script += ");\n";
    }
    script += fmt::format("ANALYZE t{};\n", table);
  }
  return script +
         fmt::format("GRANT USAGE ON SCHEMA {0} TO agent_ro; GRANT SELECT ON ALL TABLES IN SCHEMA {0} TO agent_ro",
                     schema.name);
}

const std::map<std::string, std::string> aggregates{{"rows", "count(*)"},
                                                    {"total", "sum(amount)"},
                                                    {"kinds", "count(DISTINCT kind)"},
                                                    {"median", "percentile_cont(0.5) WITHIN GROUP (ORDER BY amount)"},
                                                    {"any_big", "bool_or(amount > 6)"}};

std::string catalog_of(const Schema& schema) {
  Json catalog{{"version", 1}, {"results", {{"row_format", "arrays"}}}};
  const auto list = [](const std::string& columns) {
    const std::size_t comma = columns.find(',');
    return comma == std::string::npos ? Json::array({columns})
                                      : Json::array({columns.substr(0, comma), columns.substr(comma + 2)});
  };
  for (std::size_t table = 0; table < schema.tables.size(); ++table) {
    const std::string name = fmt::format("{}.t{}", schema.name, table);
    Json view{{"name", name}, {"key", list(key_of(table))}};
    for (const Link& link : schema.links) {
      if (link.from != table) continue;
      const Json columns = list(key_of(link.to, fmt::format("t{}_", link.to)));
      view["joins"].push_back({{"columns", columns}, {"references", fmt::format("t{}", link.to)}});
      if (link.is_one_to_one) view["unique"].push_back(columns);
    }
    catalog["views"].push_back(view);
    for (const auto& [kind, sql] : aggregates)
      catalog["metrics"].push_back(
          {{"name", kind + std::to_string(table)}, {"view", name}, {"sql", sql}, {"time", "at"}});
    catalog["metrics"].push_back(
        {{"name", fmt::format("ratio{}", table)},
         {"formula", fmt::format("total{} / rows{}", table, (table + 1) % schema.tables.size())}});
  }
  return catalog.dump();
}

// For each table, one of its rows or none.
struct Combination {
  std::vector<const Row*> rows;
  const Row* own;

  Value of(std::size_t table, Value Row::*column) const {
    return rows[table] != nullptr ? rows[table]->*column : Value();
  }
};

struct Condition {
  std::string sql;
  std::function<Value(const Combination&)> holds;  // 1, 0 or NULL.
};

Condition random_comparison(Dice& dice, std::size_t tables) {
  const std::size_t a = dice.below(tables);
  const std::size_t b = dice.below(tables);
  const int n = static_cast<int>(dice.below(7));
  const auto amount = [](const Combination& c, std::size_t table) { return c.of(table, &Row::amount); };
  const auto test = [](const Value& value, bool holds) { return value ? Value(holds) : Value(); };
  const int month = 1 + n % 3;
  return dice.any_of<Condition>({
      {fmt::format("t{}.amount > {}", a, n), [=](auto& c) { return test(amount(c, a), amount(c, a) > n); }},
      {fmt::format("t{}.amount BETWEEN {} AND 8", a, n),
       [=](auto& c) { return test(amount(c, a), amount(c, a) >= n && amount(c, a) <= 8); }},
      {fmt::format("t{}.kind IN (0, 2)", a),
       [=](auto& c) { return test(c.of(a, &Row::kind), c.of(a, &Row::kind) != 1); }},
      {fmt::format("t{}.kind IS NULL", a), [=](auto& c) { return Value(!c.of(a, &Row::kind)); }},
      {fmt::format("t{}.id IS NULL", a), [=](auto& c) { return Value(c.rows[a] == nullptr); }},
      {fmt::format("t{}.kind IS NOT NULL", a), [=](auto& c) { return Value(c.of(a, &Row::kind).has_value()); }},
      {fmt::format("coalesce(t{}.amount, 0) <= {}", a, n),
       [=](auto& c) { return Value(amount(c, a).value_or(0) <= n); }},
      {fmt::format("t{}.amount <= t{}.amount", a, b),
       [=](auto& c) { return amount(c, a) ? test(amount(c, b), amount(c, a) <= amount(c, b)) : Value(); }},
      {fmt::format("month {} '2026-0{}-01'", n < 4 ? "<=" : "=", month),
       [=](auto& c) { return test(c.own->month, n < 4 ? c.own->month <= month : c.own->month == month); }},
  });
}

Condition random_condition(Dice& dice, std::size_t tables, int depth = 0) {
  if (depth == 2 || dice.one_in(2)) return random_comparison(dice, tables);
  const Condition a = random_condition(dice, tables, depth + 1);
  if (dice.one_in(5))
    return {"NOT (" + a.sql + ')', [=](auto& c) { return a.holds(c) ? Value(a.holds(c) == 0) : Value(); }};
  const Condition b = random_condition(dice, tables, depth + 1);
  const int decisive = dice.one_in(3) ? 1 : 0;
  return {decisive == 1 ? fmt::format("({} OR {})", a.sql, b.sql) : a.sql + " AND " + b.sql, [=](auto& c) {
            if (a.holds(c) == decisive || b.holds(c) == decisive) return Value(decisive);
            return a.holds(c) && b.holds(c) ? Value(1 - decisive) : Value();
          }};
}

struct Request {
  std::vector<std::pair<std::string, std::size_t>> metrics;  // Each a kind and a table.
  std::vector<std::size_t> by_kind_of;
  bool by_month = false;
  Condition where{"", [](const Combination&) { return Value(1); }};

  Json arguments() const {
    Json all{{"where", where.sql}};
    for (const auto& [kind, table] : metrics) all["metrics"].push_back(kind + std::to_string(table));
    for (const std::size_t table : by_kind_of) all["by"].push_back(fmt::format("t{}.kind", table));
    if (by_month) all["by"].push_back("month");
    return all;
  }
};

Request random_request(Dice& dice, std::size_t tables) {
  Request request{.by_month = dice.one_in(4)};
  for (std::size_t i = 1 + dice.below(4); i > 0; --i) {
    base::add_once(request.metrics, {dice.any_of<std::string>({"rows", "total", "kinds", "median", "any_big", "ratio"}),
                                     dice.below(tables)});
  }
  for (std::size_t i = dice.below(3); i > 0; --i) base::add_once(request.by_kind_of, dice.below(tables));
  if (!dice.one_in(4)) request.where = random_condition(dice, tables);
  return request;
}

class Oracle {
 public:
  Oracle(const Schema& schema, const Request& request) : schema_(schema), request_(request) {}

  std::multiset<std::string> rows() {
    std::set<Group> groups;
    if (request_.by_kind_of.empty() && !request_.by_month) groups.emplace();
    for (const auto& [kind, table] : request_.metrics) {
      for (const std::size_t each : {table, kind == "ratio" ? next(table) : table}) {
        for (const auto& [group, members] : grouped(each)) groups.insert(group);
      }
    }
    std::multiset<std::string> lines;
    for (const Group& group : groups) {
      std::vector<std::string> cells;
      for (const Value& value : group) cells.push_back(literal(value));
      for (const auto& [kind, table] : request_.metrics) {
        const std::optional<double> value = measure(kind, table, group);
        cells.push_back(value ? fmt::format("{:.9g}", *value) : "NULL");
      }
      lines.insert(base::join(cells));
    }
    return lines;
  }

  // Whether some row was found in several groups.
  bool overlaps = false;

 private:
  using Group = std::vector<Value>;
  using Groups = std::map<Group, std::set<const Row*>>;

  std::size_t next(std::size_t table) const { return (table + 1) % schema_.tables.size(); }

  // Each way to extend `partial` across the links of `table`. Where nothing matches, the far side stays empty.
  std::vector<Combination> extended(const Combination& partial, std::size_t table, const Link* arrived_by) const {
    std::vector<Combination> all{partial};
    const int own = static_cast<int>(partial.rows[table] - schema_.tables[table].data());
    for (const Link& link : schema_.links) {
      if (&link == arrived_by || (link.from != table && link.to != table)) continue;
      const std::size_t far = link.from == table ? link.to : link.from;
      std::vector<Combination> wider;
      for (std::size_t row = 0; row < schema_.tables[far].size(); ++row) {
        if (far == link.to ? link.targets[static_cast<std::size_t>(own)] != static_cast<int>(row)
                           : link.targets[row] != own)
          continue;
        for (Combination each : all) {
          each.rows[far] = &schema_.tables[far][row];
          std::ranges::move(extended(each, far, &link), std::back_inserter(wider));
        }
      }
      if (!wider.empty()) all = std::move(wider);
    }
    return all;
  }

  Groups& grouped(std::size_t table) {
    const auto [known, is_new] = grouped_.try_emplace(table);
    if (!is_new) return known->second;
    for (const Row& row : schema_.tables[table]) {
      Combination alone{std::vector<const Row*>(schema_.tables.size()), &row};
      alone.rows[table] = &row;
      std::set<Group> groups;
      for (const Combination& each : extended(alone, table, nullptr)) {
        if (request_.where.holds(each) != 1) continue;
        Group group;
        for (const std::size_t other : request_.by_kind_of) group.push_back(each.of(other, &Row::kind));
        if (request_.by_month) group.push_back(row.month);
        groups.insert(group);
      }
      overlaps |= groups.size() > 1;
      for (const Group& group : groups) known->second[group].insert(&row);
    }
    return known->second;
  }

  std::optional<double> measure(const std::string& kind, std::size_t table, const Group& group) {
    if (kind == "ratio") {
      const std::optional<double> total = measure("total", table, group);
      const double rows = *measure("rows", next(table), group);
      return total && rows > 0 ? std::optional(*total / rows) : std::nullopt;
    }
    const std::set<const Row*>& rows = grouped(table)[group];
    std::vector<int> amounts;
    std::set<int> kinds;
    double total = 0;
    for (const Row* row : rows) {
      if (row->amount) total += amounts.emplace_back(*row->amount);
      if (row->kind) kinds.insert(*row->kind);
    }
    std::ranges::sort(amounts);
    if (kind == "rows") return rows.size();
    if (kind == "kinds") return kinds.size();
    if (amounts.empty()) return std::nullopt;
    if (kind == "median") return (amounts[(amounts.size() - 1) / 2] + amounts[amounts.size() / 2]) / 2.0;
    return kind == "total" ? total : static_cast<double>(amounts.back() > 6);
  }

  const Schema& schema_;
  const Request& request_;
  std::map<std::size_t, Groups> grouped_;
};

// A date stands as its month.
std::multiset<std::string> rows_of(const Json& result) {
  std::multiset<std::string> lines;
  for (const Json& row : result.at("rows")) {
    std::vector<std::string> cells;
    for (const Json& cell : row) {
      std::string text = cell.is_string() ? cell.get<std::string>() : cell.dump();
      if (cell.is_boolean()) text = cell == true ? "1" : "0";
      if (text.starts_with("2026-") && text.ends_with("-01")) text = text.substr(5, 2);
      cells.push_back(cell.is_null() ? "NULL" : fmt::format("{:.9g}", std::stod(text)));
    }
    lines.insert(base::join(cells));
  }
  return lines;
}

std::set<std::string> warnings_of(const Json& result) {
  std::set<std::string> codes;
  for (const Json& warning : result.value("warnings", Json::array())) codes.insert(warning["code"].get<std::string>());
  return codes;
}

TEST_CASE("each row counts once in each of its groups, on any schema", "[metrics]") {
  Database db;
  std::map<std::string, int> shapes;
  const std::string wanted = os::read_environment()["METRICS_SCHEMAS"];
  const unsigned long schemas = wanted.empty() ? 24 : std::stoul(wanted);
  for (unsigned seed = 1; seed <= schemas; ++seed) {
    Dice dice(seed);
    const Schema schema = random_schema(dice, fmt::format("s{}", seed));
    db.run(script_of(schema));
    Server server(db.url(), catalog_of(schema));
    for (int i = 0; i < 25; ++i) {
      const Request request = random_request(dice, schema.tables.size());
      const Json result = server.call("query_metrics", request.arguments());
      const std::string sql = result.value("sql", result.dump());
      INFO("seed " << seed << ": " << request.arguments() << '\n' << sql);
      REQUIRE(result["status"] == "ok");
      Oracle oracle(schema, request);
      CHECK(rows_of(result) == oracle.rows());
      std::set<std::string> warnings = warnings_of(result);
      const bool is_warned = warnings.erase("GROUPS_OVERLAP") > 0;
      CHECK((is_warned || !oracle.overlaps));
      CHECK(warnings.empty());

      const Json again = server.select(sql);
      CHECK(again["rows"] == result["rows"]);
      CHECK(warnings_of(again).empty());
      for (const char* shape : {"EXISTS", "SELECT DISTINCT", "AS matches", "stacked_2"})
        shapes[shape] += mentions(sql, shape) && result["row_count"] > 1 ? 1 : 0;
    }
  }
  for (const auto& [shape, count] : shapes) {
    CAPTURE(shape);
    CHECK(count >= 10);
  }
}

}  // namespace
}  // namespace test::metrics_property_test
