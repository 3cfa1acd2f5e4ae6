// Generates joins and aggregates over the demo's shop, and asks PostgreSQL whether the measured rows really repeat.

#include <fmt/core.h>

#include <iostream>
#include <random>

#include "base/text.h"
#include "server/database/connection/connect.h"
#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace fan_out_property_test {

namespace {

struct Table {
  std::string name;
  std::string measure;
  std::string category;
  std::string parent_column;  // Points at the table before it.
};

const std::vector<Table> tables{{"customers", "credit_limit_cents", "country", ""},
                                {"orders", "total_cents", "currency", "customer_id"},
                                {"shipments", "weight_kg", "carrier", "order_id"}};

struct Case {
  std::string statement;
  std::string repeats;  // Asks whether some group holds a measured row twice.
};

class Generator {
 public:
  Case next() {
    sources_ = {{pick(3), "t0", true}};
    with_.clear();
    where_ = {"true"};
    from_ = plain_source(sources_[0].table) + " t0";
    for (std::size_t joins = 1 + pick(3); joins > 0; --joins) add_join();

    std::vector<Source> whole;
    std::ranges::copy_if(sources_, std::back_inserter(whole), &Source::has_all_columns);
    const Source& measured = whole[pick(whole.size())];
    const Source& grouped = whole[pick(whole.size())];
    const std::string group =
        choose({"1", "1", grouped.alias + ".id", grouped.alias + '.' + tables[grouped.table].category});
    const std::string measure = measured.alias + '.' + tables[measured.table].measure;
    const std::string rows = fmt::format("FROM {} WHERE {}", from_, base::join(where_, " AND "));
    const std::string with = with_.empty() ? "" : "WITH " + base::join(with_) + ' ';
    const std::string aggregate = choose({"sum", "count", "stddev"});
    return {with + (pick(3) == 0 ? fmt::format("SELECT g, {}(m) FROM (SELECT {} AS g, {} AS m {}) x GROUP BY g",
                                               aggregate, group, measure, rows)
                                 : fmt::format("SELECT {}, {}({}) {} GROUP BY 1", group, aggregate, measure, rows)),
            fmt::format(
                "{0}SELECT EXISTS (SELECT {1}, {2}.id {3} AND {2}.id IS NOT NULL GROUP BY 1, 2 HAVING count(*) > 1)",
                with, group, measured.alias, rows)};
  }

 private:
  struct Source {
    std::size_t table;
    std::string alias;
    bool has_all_columns;
  };

  std::size_t pick(std::size_t count) { return random_() % count; }
  std::string choose(const std::vector<std::string>& choices) { return choices[pick(choices.size())]; }

  std::string plain_source(std::size_t table) {
    const std::string& name = tables[table].name;
    if (pick(5) > 0)
      return choose({name, name, name, "(SELECT * FROM " + name + ")", "(SELECT DISTINCT * FROM " + name + ")"});
    with_.push_back(fmt::format("w{} AS (SELECT * FROM {})", with_.size(), name));
    return fmt::format("w{}", with_.size() - 1);
  }

  // The many side, reduced in one of the ways that analysts use.
  std::string reduced_source(const Table& table, const std::string& other) {
    const std::vector<std::string> forms{"(SELECT {1}, count(*) FROM {0} GROUP BY 1)",
                                         "(SELECT {1} FROM {0} GROUP BY {1}, id % 7)",
                                         "(SELECT DISTINCT {1} FROM {0})",
                                         "(SELECT DISTINCT ON ({1}) * FROM {0})",
                                         "LATERAL (SELECT * FROM {0} WHERE {1} = {2} LIMIT 1)",
                                         "LATERAL (SELECT * FROM {0} WHERE {1} = {2} LIMIT 2)"};
    return fmt::format(fmt::runtime(choose(forms)), table.name, table.parent_column, other);
  }

  void add_join() {
    Source other = sources_[pick(sources_.size())];
    if (!other.has_all_columns) other = sources_[0];
    const std::string alias = fmt::format("t{}", sources_.size());
    const bool goes_down = other.table == 0 || (other.table == 1 && pick(2) == 0);
    const bool is_sibling = !goes_down && other.table == 2 && pick(4) == 0;
    Source added{goes_down    ? other.table + 1
                 : is_sibling ? other.table
                              : other.table - 1,
                 alias, !goes_down || pick(3) > 0};
    const std::string theirs = other.alias + '.' + (goes_down ? "id" : tables[other.table].parent_column);
    const std::string condition =
        fmt::format("{}.{} = {}", alias, goes_down || is_sibling ? tables[added.table].parent_column : "id", theirs);
    const std::string source =
        added.has_all_columns ? plain_source(added.table) : reduced_source(tables[added.table], theirs);
    const std::string kind = source.starts_with("LATERAL") ? choose({"", "LEFT"})
                                                           : choose({"", "", "CROSS", "LEFT", "LEFT", "RIGHT", "FULL"});
    from_ += fmt::format(" {} JOIN {} {}", kind, source, alias);
    if (kind == "CROSS") {
      where_.push_back(condition);
    } else {
      from_ += " ON " + condition;
    }
    sources_.push_back(added);
  }

  std::mt19937 random_{20260101};
  std::vector<Source> sources_;
  std::vector<std::string> with_;
  std::vector<std::string> where_;
  std::string from_;
};

}  // namespace

TEST_CASE("no real fan-out goes unwarned, and few warnings are false") {
  // A few customers keep the largest joins small.
  test::Database db(
      "DELETE FROM shop.shipments s USING shop.orders o WHERE o.id = s.order_id AND (customer_id > 6 OR o.id > 600);"
      "DELETE FROM shop.orders WHERE customer_id > 6 OR id > 600; DELETE FROM shop.customers WHERE id > 8; ANALYZE");
  test::Server server(db.url());
  const auto direct = database::connect({db.url()});
  direct->run_script("SET app.tenant_id = 1; SET search_path = agent; SET jit = off");
  Generator generator;
  constexpr int cases = 1500;
  int real = 0;
  int false_alarms = 0;
  for (int i = 0; i < cases; ++i) {
    const Case next = generator.next();
    CAPTURE(next.statement);
    const std::string warnings = server.warnings(next.statement);
    REQUIRE_FALSE(test::mentions(warnings, "error"));
    const bool is_warned = test::mentions(warnings, "FAN_OUT");
    if (test::value(*direct, next.repeats) == "t") {
      ++real;
      CHECK(is_warned);
    } else if (is_warned) {
      ++false_alarms;
      UNSCOPED_INFO("false alarm: " << next.statement);
    }
  }
  std::cout << fmt::format("fan-out: {} statements, {} repeat rows, {} false alarms\n", cases, real, false_alarms);
  CHECK(real > cases / 4);
  CHECK(false_alarms * 50 < real + false_alarms);
}

}  // namespace fan_out_property_test
