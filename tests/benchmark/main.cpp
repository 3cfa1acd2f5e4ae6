// Prints the tables of docs/speed.md. Each figure is a median, and each statement has a literal of its own.

#include <fmt/core.h>
#include <libpq-fe.h>

#include <algorithm>

#include "policy/advice/advice.h"
#include "server/audit/file.h"
#include "server/database/connection/connect.h"
#include "server/service/results.h"
#include "tests/support/client.h"

namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* more_orders = R"(
  INSERT INTO shop.orders
  SELECT n, 1, 1 + n % 40, 'OPEN', n % 9973, 'EUR', now(), now() FROM generate_series(2001, 100000) n WHERE n % 25 = 0;
  INSERT INTO shop.orders
  SELECT n, 1, 40, 'OPEN', n % 9973, 'EUR', now(), now() FROM generate_series(100001, 200000) n;
  ANALYZE shop.orders;
  ALTER ROLE agent_ro SET search_path = agent)";

const std::string catalog = R"(
version: 1
tenant: {}
audit: {file: audit.jsonl}
limits: {max_rows: 5000, response_size_limit_bytes: 4000000, max_sql_bytes: 100000}
views:
  - {name: agent.customers, key: [id]}
  - {name: agent.orders, key: [id], joins: [{columns: [customer_id], references: agent.customers}]}
)";

// The # in a statement stands for a new number each time.
std::string with_new_literal(std::string sql) {
  static int count = 0;
  return sql.replace(sql.find('#'), 1, std::to_string(++count % 1000));
}

std::string rows_sql(int rows) {
  return fmt::format("SELECT * FROM orders WHERE id > 100000 + # ORDER BY id LIMIT {}", rows);
}

const std::string one_row = "SELECT id, status, total_cents FROM orders WHERE id = 100001 + #";
const std::vector<std::pair<std::string, std::string>> workloads{
    {"1 row", one_row},
    {"500 rows", rows_sql(500)},
    {"Join",
     "SELECT c.country, sum(o.total_cents) FROM orders o JOIN customers c ON c.id = o.customer_id "
     "WHERE c.id < 20 AND o.id < 100000 - # GROUP BY 1"}};

// Gathers the microseconds that each named step takes, in the order of first use.
class Stopwatch {
 public:
  void start() { last_ = Clock::now(); }
  void lap(const std::string& step) {
    const std::chrono::duration<double, std::micro> taken = Clock::now() - last_;
    if (!laps_.contains(step)) steps_.push_back(step);
    laps_[step].push_back(taken.count());
    start();
  }
  double median(const std::string& step) {
    std::vector<double>& laps = laps_.at(step);
    std::ranges::sort(laps);
    return laps[laps.size() / 2];
  }
  const std::vector<std::string>& steps() const { return steps_; }

 private:
  Clock::time_point last_;
  std::vector<std::string> steps_;
  std::map<std::string, std::vector<double>> laps_;
};

// From the first byte sent to the last one received.
void time_calls(test::Client& client, const std::string& sql, int together, Stopwatch& watch) {
  std::string requests;
  for (int id = 0; id < together; ++id) {
    requests += fmt::format(
        R"({{"jsonrpc":"2.0","id":{},"method":"tools/call","params":{{"name":"run_select","arguments":{{"sql":"{}"}}}}}})"
        "\n",
        id, with_new_literal(sql));
  }
  std::vector<std::string> replies;
  watch.start();
  client.write(requests);
  while (std::ssize(replies) < together) replies.push_back(client.line());
  watch.lap("ours");
  for (const std::string& reply : replies) {
    if (test::mentions(reply, R"("isError":true)")) throw std::runtime_error(reply);
  }
}

void compare_with_libpq(const test::Database& db, const std::string& name, const std::string& sql, Stopwatch& watch) {
  test::Client client(db, catalog);
  const auto bare = database::connect({db.url() + " options='-c app.tenant_id=1'"});
  for (int round = 0; round < 5; ++round) {
    for (int i = 0; i < 200; ++i) time_calls(client, sql, 1, watch);
    for (int i = 0; i < 200; ++i) {
      const std::string text = with_new_literal(sql);
      watch.start();
      const database::Result result(PQexec(bare->handle(), text.c_str()), PQclear);
      watch.lap("libpq");
      if (PQntuples(result.get()) == 0) throw std::runtime_error(name + " gave no rows");
    }
  }
}

// The stages of Service::call, one by one.
void time_stages(const test::Database& db, const std::string& sql, Stopwatch& watch) {
  const policy::Catalog limits = test::catalog_from(catalog);
  const std::string tenant = "1";
  service::Role role(limits, {db.url()});
  audit::File trail(db.folder() / "stages.jsonl");
  const auto connection = database::connect({db.url()});
  const database::Bindings no_values;
  for (int i = 0; i < 1000; ++i) {
    const std::string text = with_new_literal(sql);
    audit::Event event{.call_id = audit::new_call_id(), .tool = "run_select", .actor = "benchmark", .tenant = tenant};
    watch.start();
    const auto tree = std::make_shared<const policy::ParseTree>(text, text.size());
    watch.lap("Parse");
    event.fingerprint = std::async(std::launch::deferred, [&] { return tree->fingerprint(); });
    event.fingerprint.wait();
    watch.lap("Fingerprint");
    const policy::Statement statement(tree, limits);
    const policy::CheckedSelect checked = role.check(*connection, statement, {});
    watch.lap("Validate");
    const std::vector<base::Warning> advice = policy::advise(checked.bound());
    watch.lap("Advise");
    database::Transaction::Guards guards = database::guards_for(checked, limits, tenant);
    guards.may_pin_session = true;
    database::Transaction transaction(*connection, guards);
    database::GuardedSelect guarded(transaction, checked, no_values, limits);
    database::Rows rows = guarded.fetch(role.types(), database::Cells::clipped, guarded.quickest_strategy());
    watch.lap("The round trip: begin, describe, plan, gate, run, encode, roll back");
    service::rows_result(rows, advice);
    watch.lap("Shape");
    trail.write(event.to_json());
    watch.lap("Audit to a file");

    database::Transaction empty(*connection, guards);
    database::Pipeline pipeline(*connection);
    empty.begin_in(pipeline);
    empty.end_in(pipeline);
    pipeline.run();
    watch.lap("An empty guarded transaction, for comparison");
  }
}

void print_times(const test::Database& db) {
  std::vector<Stopwatch> watches(workloads.size());
  fmt::print("| µs |");
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    fmt::print(" {} |", workloads[i].first);
    compare_with_libpq(db, workloads[i].first, workloads[i].second, watches[i]);
    time_stages(db, workloads[i].second, watches[i]);
  }
  fmt::print("\n|---|---|---|---|\n");
  for (const std::string& step : watches[0].steps()) {
    fmt::print("| {} |", step);
    for (Stopwatch& watch : watches) fmt::print(" {:.0f} |", watch.median(step));
    fmt::print("\n");
  }
}

struct Job {
  std::string sql = one_row;
  int together = 1;
  std::string more_views;
};

// A line for each number from 1 to `count`, with the number for the {0} in `pattern`.
std::string repeated(int count, const std::string& pattern) {
  std::string text;
  for (int n = 1; n <= count; ++n) text += fmt::format(fmt::runtime(pattern), n);
  return text;
}

void print_growth(const test::Database& db, const std::string& what, int usual, const std::function<Job(int)>& job_of) {
  fmt::print("| {} | {} → {} |", what, usual, 10 * usual);
  for (const int size : {usual, 10 * usual}) {
    const Job job = job_of(size);
    Stopwatch watch;
    long peak_kib = 0;
    for (int round = 0; round < 5; ++round) {
      watch.start();
      test::Client client(db, catalog + job.more_views);
      watch.lap("start");
      for (int i = 0; i < 20; ++i) time_calls(client, job.sql, job.together, watch);
      peak_kib = std::max(peak_kib, client.status_value("VmHWM"));
    }
    fmt::print(" {:.2f} | {:.0f} | {:.1f} |", watch.median("ours") / 1000, watch.median("start") / 1000,
               static_cast<double>(peak_kib) / 1024);
  }
  fmt::print("\n");
}

}  // namespace

int main() {
  setenv("TENANT_ID", "1", 1);
  const test::Database db(more_orders);
  print_times(db);
  fmt::print("\n| Grows | Size | Call, ms | Start, ms | Peak, MiB | Call at 10× | Start at 10× | Peak at 10× |\n");
  fmt::print("|---|---|---|---|---|---|---|---|\n");
  print_growth(db, "Conditions in the SQL", 100,
               [](int n) { return Job{one_row + repeated(n, " AND total_cents <> -{0}")}; });
  print_growth(db, "Rows", 500, [](int n) { return Job{rows_sql(n)}; });
  print_growth(db, "Columns", 20, [](int n) {
    return Job{"SELECT" + repeated(n - 1, " status AS c{0},") + " id FROM orders WHERE id > 100000 + # LIMIT 10"};
  });
  print_growth(db, "Views in the catalog", 100, [](int n) {
    return Job{.more_views = repeated(n, "  - {{name: agent.view_{0}, description: View number {0}., key: [id]}}\n")};
  });
  print_growth(db, "Calls in flight", 16, [](int n) { return Job{.together = n}; });
}
