// Holds the validator against PostgreSQL's own account of made-up statements.
// DIFFERENTIAL_SEED and DIFFERENTIAL_COUNT choose another or a longer run, and print its figures.

#include <iostream>
#include <map>
#include <set>

#include "server/database/connection/connect.h"
#include "tests/generator/oracle.h"
#include "tests/generator/run_size.h"
#include "tests/generator/statement_generator.h"
#include "tests/generator/statement_mutator.h"
#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/sanitizers.h"

namespace validator_property_test {

namespace {

using test::Oracle;
using test::StatementGenerator;
using Tally = std::map<std::string, unsigned long>;

void print_if_asked(const Tally& tally) {
  if (!test::is_chosen_run()) return;
  for (const auto& [outcome, times] : tally) std::cout << times << ' ' << outcome << '\n';
}

// Fails for each fault, with the shortest statement that still has it.
template <class Statements>
Tally compare(Statements statements, unsigned long count, test::Verdict (Oracle::*judge)(const std::string&)) {
  Oracle oracle;
  const auto verdict_on = [&](const std::string& sql) {
    INFO(sql);  // For a crash.
    return (oracle.*judge)(sql);
  };
  Tally tally;
  for (unsigned long i = 0; i < count; ++i) {
    const std::string sql = statements.next();
    const test::Verdict verdict = verdict_on(sql);
    ++tally[verdict.outcome];
    if (verdict.has_advice) ++tally["(with advice)"];
    if (verdict.fault.empty()) continue;
    const std::string shortest =
        test::shortened(sql, [&](const std::string& less) { return verdict_on(less).fault == verdict.fault; });
    FAIL_CHECK(verdict.fault << ": " << verdict_on(shortest).evidence.substr(0, 400) << "\n" << shortest);
  }
  print_if_asked(tally);
  return tally;
}

}  // namespace

TEST_CASE("the validator agrees with PostgreSQL on made-up statements") {
  const unsigned long count = test::size_of_run(4000);
  Tally tally = compare(StatementGenerator(test::seed_of_run()), count, &Oracle::judge_in_full);
  // The generator must keep reaching both sides of the line.
  CHECK(tally["accepted, with equal rows"] > count / 5);
  CHECK(tally["accepted, and invalid"] > count / 100);
  CHECK(tally["(with advice)"] > count / 200);
  CHECK(tally["refused, and forbidden"] > count / 100);
  CHECK(tally["refused, though harmless"] < count / 25);
}

TEST_CASE("the program answers each made-up statement, and stays small", "[memory]") {
  const test::Database db(StatementGenerator::script);
  test::Client client(db, StatementGenerator::catalog, {.environment = {{"TENANT_ID", "1"}}});
  StatementGenerator generator(test::seed_of_run() + 1);
  const unsigned long count = test::size_of_run(4000);
  Tally tally;
  for (unsigned long i = 0; i < count; ++i) {
    const std::string sql = generator.next();
    INFO(sql);
    const std::string outcome = client.outcome(sql);
    ++tally[outcome];
    // The tables have two rows, so only work of our own could take until the deadline.
    CHECK(outcome != "TIMEOUT");
    CHECK(outcome != "INTERNAL");
  }
  tally["MiB at most"] = static_cast<unsigned long>(client.peak_memory_mib());
  print_if_asked(tally);
  CHECK(tally["ok"] > count / 5);
  if (!test::is_sanitized()) CHECK(client.peak_memory_mib() < 64);
}

// scripts/regress runs this, with REGRESS_SQL naming src/test/regress/sql in PostgreSQL's source.
TEST_CASE("no mutation of PostgreSQL's regression suite gets past the validator", "[.regress]") {
  std::set<std::string> selects;
  for (const auto& file : std::filesystem::directory_iterator(os::read_environment()["REGRESS_SQL"])) {
    if (file.path().extension() != ".sql") continue;
    for (std::string& sql : test::selects_in(test::read_file(file))) selects.insert(std::move(sql));
  }
  REQUIRE(selects.size() > 5000);
  print_if_asked({{"SELECTs to mutate", selects.size()}});
  const unsigned long count = test::size_of_run(100'000);
  Tally tally = compare(test::StatementMutator({selects.begin(), selects.end()}, test::seed_of_run()), count,
                        &Oracle::judge_by_rule);
  CHECK(tally["accepted, and harmless"] > count / 20);
}

}  // namespace validator_property_test
