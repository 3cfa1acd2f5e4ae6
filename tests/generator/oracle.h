#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "policy/rewrite/checked_select.h"
#include "server/database/inspect/schema_cache.h"
#include "tests/support/server.h"

namespace test {

struct Verdict {
  std::string outcome;  // Such as "refused, and invalid".
  std::string fault;    // How the validator and PostgreSQL disagree; empty if they do not.
  std::string evidence;
  bool has_advice = false;
};

// Holds the validator against PostgreSQL's own account of a statement on StatementGenerator's tables. Whatever the
// validator accepts also goes through the advice, even if PostgreSQL rejects it.
class Oracle {
 public:
  Oracle();

  // An accepted statement must reach nothing forbidden, by the rule that PostgreSQL stores for a view of it.
  // The statement is never run.
  Verdict judge_by_rule(const std::string& sql) { return judge(sql, false); }
  // It must also give the rows and names of a direct run, and a refused statement must deserve it.
  Verdict judge_in_full(const std::string& sql) { return judge(sql, true); }

 private:
  using Texts = std::vector<std::string>;

  Verdict judge(const std::string& sql, bool in_full);
  Verdict judge_refused(const std::string& sql, const base::Error& error);
  Verdict judge_reach(const policy::CheckedSelect& checked);
  Verdict judge_result(const std::string& sql, const policy::Query& root);
  policy::DatabaseFacts facts_for(const policy::Statement& statement);

  // These give nothing when PostgreSQL rejects the statement.
  std::optional<Texts> forbidden_in(const std::string& sql, const std::string& search_path);
  std::optional<Texts> direct_lines(const std::string& sql);

  const std::string yaml_;
  Database db_;
  policy::Catalog catalog_;
  database::SchemaCache schema_cache_{catalog_};
  Server server_{db_.url(), yaml_};
  std::unique_ptr<database::Connection> role_;
  std::unique_ptr<database::Connection> superuser_;
};

}  // namespace test
