// Builds a Lineage. Relations are traced in tracer.cpp; their policies, signs of tenants, functions, queries, values
// and conditions each in a trace_*.cpp.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>

#include "policy/lineage/function_bodies.h"
#include "policy/lineage/ties.h"

namespace policy {

// What a relation, a function, a query or an item of FROM gives.
struct Traced : RowLineage {
  std::vector<ColumnLineage> columns;
  ColumnLineage any_other_column;  // Of a function, whose columns are not told apart.
  Scans scans;                     // Within a query, its items share those of the outermost one.

  const ColumnLineage& column(std::int64_t number) const;
  Sources all_sources() const;
  // Takes in what something that it reads has read.
  void add_reads(const RowLineage& input);
  // Whatever it has computed so far is then computed for hidden rows too.
  void leave_rows_out();
};

class Tracer {
 public:
  Tracer(const StoredSchema& schema, const FunctionBodies& bodies) : schema_(schema), bodies_(bodies) {}

  // Its columns count among their own sources. `as_role` is false under a view that runs as its owner.
  const Traced& relation(Oid id, bool as_role);
  // Null for one that is built in or compiled.
  const Traced* function(Oid id);

  // Whether an expression names the tenant; and whether it does that or reads a relation that is isolated by it.
  bool names_tenant(const StoredNode& expression) const;
  bool calls_a_lookup(const StoredNode& expression);  // A function that reads a table.
  // Whether it has a call or a cast, on what is read from a table, whose error could quote the value.
  bool can_quote_column(const StoredNode& expression);
  bool depends_on_tenant(const StoredNode& expression, bool as_role);
  bool may_read_setting(const StoredNode& expression, bool as_role);
  std::set<Switch>& switches() { return met_->switches; }  // Those that an arm of a condition was seen to test.
  // Those, and every other setting that was read.
  std::vector<Switch> all_switches() const;
  const StoredSchema& schema() const { return schema_; }
  const FunctionBodies& bodies() const { return bodies_; }

 private:
  enum class Subject { relation_as_role, relation_as_owner, function };

  // In a definer's function, all that it calls and reads runs as its owner, who may be exempt from the policies.
  enum class Within { views, function, definers_function };

  struct Entry {
    Traced traced;
    std::size_t order = 0;
    bool was_met_again = false;
  };

  struct SettingsMet {
    std::set<Switch> switches;
    std::set<std::string> arguments;  // The texts that were given to what reads a setting.
  };

  void note_settings_in(const StoredNode& tree);
  const Traced& once(Oid id, Subject subject, const std::function<Traced()>& trace);
  Traced trace_relation(Oid id, bool as_role);
  const Traced* read_by(const StoredNode& node, bool as_role);  // The relation or function that it names, or null.
  Traced trace_function(Oid id);
  Within enter(Oid function);  // Returns where it was.
  Traced view(const StoredRelation& stored);
  Traced table(Oid id, const StoredRelation& stored, bool as_role);
  Traced text_of_function(Oid id, std::set<Oid>& seen);
  void add_generated_columns(const StoredRelation& stored, const StoredRelation& table, Traced& traced,
                             Scans& looked_up);
  std::vector<const StoredRelation*> add_relatives(Oid id, Traced& traced) const;
  bool may_admit_more_for_others(const StoredRelation& stored);
  void add_failures_of_policy(const StoredNode& condition, bool as_role, Traced& traced);
  void add_policies(const StoredRelation& stored, bool as_role, Traced& traced);
  std::shared_ptr<const SignsOfTenants> signs_of(Oid id, const std::vector<const StoredRelation*>& descendants,
                                                 const RowLineage& lineage);
  bool has_tenant_policy(const StoredRelation& stored);
  void add_referenced(const StoredRelation& stored, std::set<Oid>& seen, SignsOfTenants& signs);
  void add_fields_of_type(Oid type, ColumnLineage& column, Traced& traced, const Name* table);
  Tracer& for_policies();

  const StoredSchema& schema_;
  const FunctionBodies& bodies_;
  std::map<std::tuple<Oid, Subject, Within>, Entry> entries_;
  Within within_ = Within::views;
  std::size_t entries_made_ = 0;
  std::shared_ptr<SettingsMet> met_ = std::make_shared<SettingsMet>();
  bool is_for_policies_ = false;
  std::unique_ptr<Tracer> for_policies_;
};

// One QUERY node, or a policy's condition. A VAR names an entry of its range table, or of an outer query's.
class QueryTracer {
 public:
  // These throw NodeTreeTooDeep, also for a query that names its CTEs too often to follow.
  static Traced trace(const StoredNode& query, Tracer& tracer, bool as_role);
  // The conditions are joined by OR. `presumed` gains the scans in them that are only presumed to be the tenant's.
  static Ties ties_of_policies(const std::vector<StoredNode>& conditions, const Traced& table, Tracer& tracer,
                               bool as_role, std::vector<Scan>& presumed);
  // As Scans::compared_with_tenant, at any depth of a policy's condition.
  static std::map<std::string, bool> comparisons_in_policy(const StoredNode& condition, const Traced& table,
                                                           Tracer& tracer);

 private:
  using Indexes = std::set<std::int64_t>;  // In a query's range table.

  struct Shared {
    Tracer& tracer;
    bool as_role;
    bool is_policy = false;
    Scans scans;
    std::size_t queries = 0;
  };

  struct Item : Traced {
    std::size_t first_scan = 0;
    std::size_t end_of_scans = 0;
  };

  struct Subquery {
    Traced traced;
    ScanSet scans;
    std::vector<Link> links_of_where;
  };

  QueryTracer(const StoredNode& query, QueryTracer* outer, Shared& shared, bool is_shown)
      : query_(query), outer_(outer), shared_(shared), is_shown_(is_shown) {}

  // Queries
  Traced trace();
  void trace_set_operation();
  void trace_select();
  void add_sorts_of_aggregates();
  Indexes survey(const StoredNode& node);
  ScanSet scans_of(const Indexes& items);
  void take_rows_of(const Traced& input);
  QueryTracer& above(std::int64_t levels);
  Item& item(std::int64_t index);
  const Subquery& subquery(const StoredNode& query, bool is_shown);  // Of an expression.
  Traced trace_entry(const StoredNode& entry);
  void add_columns_of_function(const StoredNode& entry, Traced& traced);
  Traced cte(std::string_view name, bool is_shown);
  Traced with_its_scans_added(Traced traced, bool is_shown);

  // Expressions. `is_shown` is false within a condition.
  ColumnLineage value_of(const StoredNode& expression, bool is_shown);
  Sources sources_of(const StoredNode& node, bool is_shown);
  bool tells_only_presence(const StoredNode& node);
  Sources sources_of_window(std::int64_t reference, bool is_shown);
  void note_comparison_with_tenant(const StoredNode& node);
  Sources sources_of_call(const StoredNode& call, bool is_shown);

  // Conditions
  Ties read_condition(const StoredNode& condition);
  std::optional<Match> match_in(const StoredNode& node) const;
  Ties ties_of(const StoredNode& wrapped);
  Ties ties_of_alternatives(std::span<const StoredNode> conditions);
  Ties ties_of_match(const std::vector<StoredNode>& operands, Match match);
  Operand operand(const StoredNode& expression);
  Ties ties_of_subquery(const StoredNode& link);
  Ties ties_of_lookup(const StoredNode& query, const std::vector<const StoredNode*>& tested);
  bool is_deliberate(const StoredNode& node) const;
  bool admits_no_caller(const StoredNode& wrapped);
  bool cannot_give(const StoredNode& wrapped, const std::string& text) const;
  bool is_tenant_setting(const StoredNode& expression) const;

  const StoredNode& query_;
  QueryTracer* const outer_;
  Shared& shared_;
  const bool is_shown_;
  bool is_recursive_ = false;  // Then its UNION keeps the order in which rows were found.
  std::map<std::int64_t, Item> items_;
  std::map<std::pair<const StoredNode*, bool>, Subquery> subqueries_;
  std::set<std::string_view> ctes_under_way_;
  std::vector<Link> links_of_where_;
  Traced result_;
};

// Whether a relation or a function of this name gives statistics, other sessions' statements, or what a text names.
bool can_show_any_value(std::string_view name);

// Whether a query's target is one that these clauses, such as its GROUP BY, refer to.
bool is_among(const StoredNode& target, const StoredNode& clauses);
bool is_cast(const StoredNode& call);
// By an operator. What is so computed from the tenant, as by `% 16`, is not the tenant.
bool is_number_or_test(const StoredNode& node);
// The VAR of a test for NULL, or of a count without FILTER; else null.
const StoredNode* column_tested_for_presence(const StoredNode& node);
bool parses_text(const StoredNode& node);
bool names_a_column(const StoredNode& expression);
bool reads_rows(const StoredNode& expression);  // By a column, or by a subquery.
const StoredNode& under_stored_casts(const StoredNode& expression);

}  // namespace policy
