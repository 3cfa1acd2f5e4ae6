#include "server/actions/action_result.h"

#include <fmt/core.h>

#include <algorithm>

namespace actions {
namespace {

using base::Json;

// A row of one column is its value.
Json items_of(const database::Rows& rows) {
  Json items = objects_of(rows);
  if (rows.columns().size() == 1) {
    for (Json& item : items) item = rows.columns()[0].type == "void" ? Json() : Json(item.front());
  }
  return items;
}

// The first of several stays in its array.
std::string value_of(const Json& items, bool has_more) {
  if (items.empty()) return "null";
  return base::compact(items.size() > 1 || has_more ? items : items[0]);
}

// A read's advice would not do: the rest cannot be fetched, and another call would write again.
Json cuts_in(const database::Rows& rows) {
  const database::Rows::Format& format = rows.format();
  Json warnings = Json::array();
  if (rows.truncated()) {
    const std::string cause =
        rows.count() == format.max_rows ? "the row limit" : fmt::format("all that fit {} bytes", format.max_bytes);
    warnings.push_back({{"code", name_of(base::WarningCode::truncated)},
                        {"message", fmt::format("The action was applied in full, but returned more rows than these {} "
                                                "({}). Don't total them, or call it again for the rest.",
                                                rows.count(), cause)}});
  }
  if (std::ranges::any_of(rows.columns(), [](const auto& column) { return column.first_clipped_row.has_value(); })) {
    warnings.push_back({{"code", name_of(base::WarningCode::cell_clipped)},
                        {"message", fmt::format("The action was applied in full, but values that it returned were cut "
                                                "at {} characters and end in \"…\".",
                                                format.max_cell_chars)}});
  }
  return warnings;
}

}  // namespace

Json objects_of(const database::Rows& rows) {
  Json objects = base::parse_json('[' + rows.json() + ']');
  if (!rows.format().as_arrays) return objects;
  for (Json& row : objects) {
    Json object = Json::object();
    for (std::size_t i = 0; i < row.size(); ++i) object[rows.columns()[i].name] = std::move(row[i]);
    row = std::move(object);
  }
  return objects;
}

ActionResult ActionResult::of(database::Rows rows) {
  const std::size_t limit = rows.format().max_bytes;
  Json items = items_of(rows);
  while (true) {
    ActionResult result(value_of(items, rows.truncated()), cuts_in(rows));
    std::size_t size = result.reply(false).size();
    if (size <= limit || items.empty()) return result;
    while (size > limit && !items.empty()) {
      size -= base::compact(items.back()).size() + 1;
      items.erase(items.size() - 1);
      rows.drop_last();
    }
  }
}

ActionResult ActionResult::from_ledger(const std::string& stored) {
  if (!stored.starts_with(' ')) return {stored, Json::array()};
  const Json wrapped = base::parse_json(stored);
  return {base::compact(wrapped.at("result")), wrapped.at("warnings")};
}

std::string ActionResult::for_ledger() const { return is_cut() ? " {" + members() + '}' : value_; }

std::string ActionResult::reply(bool replayed) const {
  return fmt::format(R"({{"status":"ok","replayed":{},{}}})", replayed, members());
}

std::vector<base::Warning> ActionResult::warnings() const {
  std::vector<base::Warning> all;
  all.reserve(warnings_.size());
  using enum base::WarningCode;
  for (const Json& warning : warnings_) {
    const bool is_of_rows = warning.at("code").get<std::string>() == name_of(truncated);
    all.push_back({is_of_rows ? truncated : cell_clipped, warning.at("message")});
  }
  return all;
}

// The warnings come first, since some clients cut a long result at its end.
std::string ActionResult::members() const {
  if (!is_cut()) return R"("result":)" + value_;
  return fmt::format(R"("truncated":true,"warnings":{},"result":{})", base::compact(warnings_), value_);
}

}  // namespace actions
