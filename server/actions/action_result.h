#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "base/json.h"
#include "server/database/execute/rows.h"

namespace actions {

// Each row as an object, whatever the catalog's row format.
base::Json objects_of(const database::Rows& rows);

// What an action's function returned, and what the limits cut from it.
class ActionResult {
 public:
  // Drops rows from the end until the whole reply fits.
  static ActionResult of(database::Rows rows);

  // The ledger holds a whole result as it is. One that was cut is wrapped in an object with its warnings, and starts
  // with a space, which no whole result does: so no function can return something that passes for it.
  static ActionResult from_ledger(const std::string& stored);
  std::string for_ledger() const;

  std::string reply(bool replayed) const;
  bool is_cut() const { return !warnings_.empty(); }
  std::vector<base::Warning> warnings() const;

 private:
  ActionResult(std::string value, base::Json warnings) : value_(std::move(value)), warnings_(std::move(warnings)) {}

  std::string members() const;

  std::string value_;  // JSON.
  base::Json warnings_;
};

}  // namespace actions
