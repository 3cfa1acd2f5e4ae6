#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "policy/catalog/names.h"
#include "policy/catalog/parameter.h"

namespace policy {

struct Rules;
struct View;

struct ColumnNotes {
  std::string name;
  std::string description;
  std::vector<std::string> values;
  std::string unit_column;  // Says in which unit, such as a currency, each of its values is.
};

struct Mask {
  std::string column;
  std::string expression;  // Over the relation's own columns. Empty for a keyed hash.
};

// Many rows of `from` point, by `columns`, at one row of `to`.
struct Join {
  std::vector<std::string> columns;
  const View* from = nullptr;
  const View* to = nullptr;
  std::vector<std::string> to_columns;  // One of the keys of `to`.

  bool is_one_to_one() const;
  // As in "orders.customer_id = customers.id".
  std::string condition() const;
};

struct Example {
  std::string question;
  std::string sql;
};

struct View {
  Name id;
  std::string name;  // Qualified, and spelled for SQL.
  std::string description;
  std::string grain;
  std::vector<std::string> key;
  std::vector<std::vector<std::string>> unique;  // Further keys.
  bool bypasses_rls = false;
  std::string sql;      // If set, the view exists only here.
  std::string where;    // If set, other rows do not exist.
  bool barrier = true;  // If false, the rows that it leaves out are no secret.
  std::optional<std::vector<std::string>> show;
  std::vector<std::string> hide;
  std::vector<Mask> masks;
  std::shared_ptr<const Rules> rules;  // Its sql, where and masks, ready for use. The loader sets it if it has_rules().
  std::vector<ColumnNotes> columns;
  std::vector<Join> joins;
  std::vector<const Join*> joined_from;
  std::vector<Example> examples;
  // Each column that is not shown, with the key that named it in vain, such as "unique". Only `check` may use them.
  std::vector<std::pair<std::string, std::string>> left_out;

  const ColumnNotes* notes_on(std::string_view column) const;
  const Mask* mask_on(std::string_view column) const;
  bool shows(std::string_view column) const;
  bool keeps_back(std::string_view column) const { return !shows(column) || mask_on(column) != nullptr; }
  bool has_rules() const { return show || !hide.empty() || !masks.empty() || filters_rows(); }
  bool filters_rows() const { return !sql.empty() || !where.empty(); }
  // Whether the column is under `key`, or joins to another view's.
  bool declares_key(std::string_view column) const;
  // The key, if there is one, and then those under `unique`.
  std::vector<std::vector<std::string>> keys() const;
};

// The listed views, by name. Copies share them, since joins point at them; they do not change once loaded.
class Views {
 public:
  Views() = default;
  explicit Views(std::vector<View> views);

  // One view for a qualified name; for a bare one, each view of that name.
  std::vector<const View*> named(const Name& name) const;

  // The entry for one of the database's own relations; null if it has none.
  const View* entry_for(const Name& relation) const;

  // The one view that `name` means. Throws RELATION_NOT_ALLOWED, alike for what exists and what does not.
  const View& require(const Name& name, std::size_t position = 0) const;

  // The listed name that `name` most likely stands for; empty when none is close.
  std::string nearest_to(const Name& name) const;

  void connect(const View& from, std::vector<Join> joins);

  auto begin() const { return views_->cbegin(); }
  auto end() const { return views_->cend(); }
  std::size_t size() const { return views_->size(); }
  const View& operator[](std::size_t index) const { return (*views_)[index]; }

 private:
  std::shared_ptr<std::vector<View>> views_ = std::make_shared<std::vector<View>>();
  std::unordered_map<std::string, std::vector<const View*>> by_bare_name_;
};

struct NamedQuery {
  std::string name;
  std::string description;
  std::vector<Parameter> parameters;
  std::string sql;
};

// An aggregate over one view, or else a formula over other metrics.
struct Metric {
  std::string name;
  std::string description;
  const View* view = nullptr;
  std::string sql;
  std::string formula;
  std::string time;
  std::vector<std::string> always_by;
  std::optional<std::vector<std::string>> dimensions;
};

// A write: one stored function, called after a person has approved the row that `preview` gives.
struct Action {
  std::string name;
  std::string description;
  std::vector<Parameter> parameters;
  std::string preview;
  std::string confirm;  // The question, with the preview's columns in braces.
  Name function;
};

struct ActionSettings {
  std::string url_env = "ACTIONS_DATABASE_URL";
  std::string state_key_env = "ACTIONS_STATE_KEY";
  Name ledger{"mcp_actions", "ledger"};
  std::chrono::milliseconds confirm_timeout{300'000};
};

struct ConnectionSettings {
  std::string url_env = "DATABASE_URL";
  bool needs_url = false;  // Then an empty variable is an error, and does not mean libpq's defaults.
  std::vector<std::string> password_command;
  std::size_t pool_size = 4;
  std::optional<std::chrono::milliseconds> connect_timeout;
  std::chrono::milliseconds idle_timeout{600'000};  // Of the last idle connection.
  std::chrono::milliseconds max_lag{60'000};
};

struct Limits {
  std::size_t max_rows = 500;
  std::chrono::milliseconds query_timeout{5000};
  std::size_t response_bytes = 1048576;
  std::size_t max_cell_chars = 2000;
  double max_cost = 1000000;
  std::size_t max_sql_bytes = 65536;
  std::optional<std::size_t> calls_per_minute;  // The default depends on the transport.
};

struct ResultSettings {
  std::string timezone = "UTC";
  bool rows_as_arrays = false;
};

struct TenantSettings {
  std::string setting = "app.tenant_id";
  std::string env = "TENANT_ID";
  std::vector<std::string> claim{"tenant_id"};  // A path through the token's claims.
  std::string json_key;                         // If set, the setting is a JSON object with the tenant under this key.

  // What the setting is set to.
  std::string value_for(const std::string& tenant) const;
};

struct Allowances {
  std::vector<Name> functions;
  std::vector<Name> types;
  std::vector<Name> operators;
};

// A finding of `check` that an administrator has weighed.
struct AcceptedFinding {
  std::string code;
  std::string subject;
  std::string reason;
};

// What may be seen of one database, and within which limits. Once loaded it never changes, so any thread may read it.
struct Catalog {
  std::string name;  // May be empty, if the server has no other database.
  std::string description;
  ConnectionSettings connection;
  Limits limits;
  ResultSettings results;
  std::optional<TenantSettings> tenant;
  // Tenants may share the database, and nobody has said how they are kept apart. These columns likely name them.
  std::optional<std::vector<std::string>> undecided_tenant;
  Allowances allow;
  Views views;
  // Lists the database's own relations, with no rules: those of every entry, and those that any entry's rules name.
  // A statement is checked against it once its views have been replaced. Null for such a catalog itself.
  std::shared_ptr<const Catalog> ungoverned;
  std::string mask_key_env;
  std::string mask_key;              // That variable's value; empty if it is not set.
  std::vector<std::string> exclude;  // Patterns of the relations that are left out on purpose.
  std::vector<Metric> metrics;
  std::vector<NamedQuery> queries;
  bool free_form_sql = true;
  ActionSettings action_connection;
  std::vector<Action> actions;
  std::vector<AcceptedFinding> accepted_findings;

  bool accepts(std::string_view code, std::string_view subject) const;
};

}  // namespace policy
