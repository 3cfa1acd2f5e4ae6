#pragma once

#include <optional>

#include "policy/resolve/statement.h"
#include "policy/schema/facts.h"
#include "policy/secrecy/tenancy.h"
#include "server/database/inspect/governed_facts.h"
#include "server/database/inspect/schema_version.h"
#include "server/database/inspect/tenant_facts.h"
#include "server/database/inspect/type_cache.h"

namespace database {

// All that checking and running one statement takes.
struct Known {
  policy::DatabaseFacts facts;
  bool role_bypasses_row_security = false;  // Looked at only with a tenant.
  TypesById types;                          // Those of its columns that are not built in.
  Proof proof;
  Watch watch;
};

// What the database says of the catalog's views and of the role. It is never asked unless a call needs it, and a call
// costs the same however many views are listed. Thread-safe.
class SchemaCache {
 public:
  explicit SchemaCache(const policy::Catalog& catalog);

  // Asks nothing, and so has nothing if a fact was never read. What is a few seconds old comes with a proof to send.
  std::optional<Known> held_for(const policy::Statement& statement, const Connection& connection);

  // These read what is missing or old, in one round trip unless one fact shows that another is needed.
  // A transaction that only reads ends with it.
  Known read_for(Transaction& transaction, const policy::Statement& statement, Moment oldest = oldest_trusted());
  policy::DatabaseFacts facts_for(Transaction& transaction, const policy::Statement& statement);
  policy::DatabaseFacts facts_for(Transaction& transaction, const std::vector<const policy::View*>& views,
                                  Moment oldest = oldest_trusted());
  std::shared_ptr<const policy::OutsideFacts> outside_facts(Transaction& transaction);

  // For the administrator's commands. A statement's facts have these already.
  policy::TenantFacts tenant_facts(Transaction& transaction);

  // For a search, which needs every view's names and comments, and no sizes. Those that were read since then still
  // hold.
  Moment unchanged_since(Transaction& transaction) { return schema_version_.unchanged_since(transaction); }

  // Whether nothing was ever read about it.
  bool lacks(const policy::View& view) const { return views_.find(view.id) == nullptr; }
  TypeCache& types() { return types_; }

 private:
  class Gathering;
  using Subjects = std::unordered_map<Section*, std::vector<policy::Name>>;

  // An entry's protection, with the facts that it was judged by.
  struct Verdict {
    struct Input {
      std::function<std::shared_ptr<const void>(Gathering&)> gather;
      std::shared_ptr<const void> facts;
    };

    std::shared_ptr<const policy::ViewFacts> own;
    std::vector<Input> inputs;
    policy::Protection protection;
  };

  void gather_views(const std::vector<const policy::View*>& views, Gathering& gathering);
  std::shared_ptr<const policy::ViewFacts> gather_view(const policy::View& view, Gathering& gathering);
  std::shared_ptr<const policy::ViewFacts> gather_governed(const policy::View& view, Gathering& gathering);
  void gather_protection(const policy::View& view, Gathering& gathering);
  Verdict judge(const policy::View& view, Gathering& gathering);
  void gather_statement(const policy::Statement& statement, Gathering& gathering);
  std::vector<const policy::View*> views_with_types_of(const policy::Statement& statement, Gathering& gathering);
  Known complete(Transaction& transaction, Moment oldest, const std::function<void(Gathering&)>& gather);
  void read(Transaction& transaction, Gathering& gathering);
  void add_likely_needs(Gathering& gathering, Extent extent);

  const policy::Catalog& catalog_;
  TypeCache types_;
  GovernedFacts governed_;
  Fresh<const policy::View*, Verdict> verdicts_;
  const TenantNames tenant_names_;
  Section views_;
  Section tenants_;
  Section type_users_;
  Section outside_;
  Section callables_;
  Section bypassing_;
  Section settings_;
  Section role_path_;
  SchemaVersion schema_version_;
  std::atomic<bool> has_read_ = false;
  std::atomic<bool> has_read_in_full_ = false;
};

// Two parameters, of schemas and of names, for unnest($1::name[], $2::name[]).
Parameters name_arrays(const std::vector<policy::Name>& names);

}  // namespace database
