// Whether the role for actions can do all that they need, and the role that reads can call none of them.

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/check/inspection.h"
#include "server/admin/relations/action_needs.h"
#include "server/admin/relations/connection.h"
#include "server/database/connection/failure.h"
#include "server/database/inspect/action_doubt.h"

namespace admin {
namespace {

constexpr const char* select_ledger = R"(
SELECT c.oid::regclass AS name, has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
       AND has_any_column_privilege(c.oid, 'INSERT') AND has_any_column_privilege(c.oid, 'UPDATE') AS is_usable
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = $1 AND c.relname = $2)";

void check_ledger(Inspection& inspection) {
  const policy::Name& ledger = inspection.catalog.action_connection.ledger;
  const std::vector<database::Row> rows =
      database::Transaction(inspection.connection, patient).query(select_ledger, {ledger.schema, ledger.name});
  if (!rows.empty()) inspection.ledger = rows[0].text("name");
  if (!rows.empty() && rows[0].flag("is_usable")) return;
  inspection.findings.error(
      "ACTION_SETUP", quote_name(ledger),
      fmt::format("The ledger {} is missing, or {} cannot use it. Apply what `grants --action-role` prints.",
                  quote_name(ledger), inspection.role));
}

// Planned and never run, which shows whether the parameters' types fit.
void try_planning(Inspection& inspection, const policy::Action& action) {
  Names nulls;
  for (const policy::Parameter& parameter : action.parameters)
    nulls.push_back(fmt::format("NULL::{}", parameter.type->name));
  try {
    database::Transaction(inspection.connection, patient)
        .query(fmt::format("EXPLAIN SELECT * FROM {}({})", quote_name(action.function), base::join(nulls)));
  } catch (const database::SqlFailure& failure) {
    if (failure.lost_connection()) throw;
    inspection.findings.error(
        "ACTION_SETUP", quote_name(action.function),
        fmt::format("{} cannot call the function of {}: {}", inspection.role, action.name, failure.what()));
  }
}

void check_out_of_reach(Inspection& inspection, const ActionFunction& function) {
  if (!function.is_callable || inspection.is_superuser) return;
  const std::string& name = function.signature;
  const std::string message =
      fmt::format("{} can call {}, which only the role for actions should.", inspection.role, name);
  const auto revoke_from = [&](const std::string& roles) {
    return fmt::format("REVOKE EXECUTE ON FUNCTION {} FROM {};", name, roles);
  };
  if (function.is_public) {
    inspection.findings.error("ACTION_REACHABLE", name,
                              message + as_a_choice(takes_from_public, revoke_from("PUBLIC, " + inspection.role)));
  } else {
    inspection.findings.error("ACTION_REACHABLE", name, message, revoke_from(inspection.role));
  }
}

void check_result(Inspection& inspection, const policy::Action& action) {
  database::Transaction transaction(inspection.connection, patient);
  const auto facts_of = [&](const policy::View& view) {
    const ViewReader::Select& select = inspection.reader.select_of(view);
    return select.refusal ? nullptr : select.known.views.at(&view);
  };
  if (const auto doubt =
          database::doubt_about_result(action, columns_returned_by(transaction, action), inspection.catalog, facts_of))
    inspection.findings.error(doubt->code, action.name, doubt->message + ' ' + doubt->remedy);
}

void check_preview(Inspection& inspection, const policy::Action& action) {
  const policy::Statement preview(std::make_shared<policy::ParseTree>(action.preview, policy::longest_parsable_sql),
                                  inspection.catalog);
  const database::Sight sight = database::sight_of(
      preview, inspection.catalog, [&](const policy::View& view) -> const auto& {
        return *inspection.reader.select_of(view).known.views.at(&view);
      });
  const database::Sight& reader = inspection.sights_of_previews.try_emplace(action.name, sight).first->second;
  if (const auto doubt = database::doubt_about_preview(action, inspection.catalog, reader, sight))
    inspection.findings.error(doubt->code, action.name, doubt->message + ' ' + doubt->remedy);
}

void check_function(Inspection& inspection, const policy::Action& action, const ActionFunction& function) {
  const std::string& name = function.signature;
  if (function.has_open_search_path) {
    inspection.findings.warning(
        "DEFINER_FUNCTION", name,
        name + " is SECURITY DEFINER, and leaves its search_path to the caller." +
            as_a_choice("breaks it for every caller if its body names a table without its schema",
                        fmt::format("ALTER FUNCTION {} SET search_path = pg_catalog, pg_temp;", name)));
  }
  if (!inspection.is_action_role) {
    check_out_of_reach(inspection, function);
    check_result(inspection, action);
  } else if (function.is_callable) {
    try_planning(inspection, action);
  } else {
    inspection.findings.error("ACTION_SETUP", name, fmt::format("{} cannot call {}.", inspection.role, name),
                              fmt::format("GRANT EXECUTE ON FUNCTION {} TO {};", name, inspection.role));
  }
}

}  // namespace

void check_actions(Inspection& inspection) {
  for (const policy::Action& action : inspection.catalog.actions) {
    const std::optional<ActionFunction> function = [&] {
      database::Transaction transaction(inspection.connection, patient);
      return find_function(transaction, action);
    }();
    check_preview(inspection, action);
    if (function) {
      inspection.action_functions.insert(function->signature);
      check_function(inspection, action, *function);
    } else {
      inspection.findings.error(
          "ACTION_SETUP", quote_name(action.function),
          fmt::format("No one function {} takes the parameters of {}.", quote_name(action.function), action.name));
    }
  }
  if (inspection.is_action_role) check_ledger(inspection);
}

}  // namespace admin
