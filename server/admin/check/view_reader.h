#pragma once

#include <map>
#include <optional>

#include "policy/rewrite/checked_select.h"
#include "server/admin/relations/relations.h"
#include "server/database/execute/probes.h"

namespace admin {

// A statement of ours about a listed view.
struct ViewProbe {
  const policy::View* view;
  std::string sql;
};

// Reads the listed views as a caller's statement would: after the validator, and under the settings that it chooses.
class ViewReader {
 public:
  // A SELECT of every column that the role may read.
  struct Select {
    policy::DatabaseFacts known;
    std::optional<policy::Statement> statement;
    std::optional<policy::CheckedSelect> checked;  // If the validator refuses that, one of no column, or else none.
    std::optional<base::Error> refusal;
  };

  ViewReader(database::Connection& connection, const policy::Catalog& catalog, Progress progress);

  const Select& select_of(const policy::View& view) const { return selects_.at(&view); }
  // What the server makes of it. Null if it could not get that far.
  const policy::Protection* protection_of(const policy::View& view) const;
  // The names of the columns that say whose a row is.
  const std::set<std::string>& tenant_columns() const { return tenant_columns_; }
  // What stands for the view in a probe's FROM, before an alias. It must have a checked SELECT.
  std::string rows_of(const policy::View& view) const;

  // Gives a result for each probe, in order. Each view must have a checked SELECT. Without a tenant, none is set.
  std::vector<database::ProbeResult> run(std::string_view step, const std::vector<ViewProbe>& probes,
                                         const std::string& tenant, std::chrono::milliseconds timeout) const;

 private:
  database::Connection& connection_;
  const policy::Catalog& catalog_;
  Progress progress_;
  std::map<const policy::View*, Select> selects_;
  std::set<std::string> tenant_columns_;
};

}  // namespace admin
