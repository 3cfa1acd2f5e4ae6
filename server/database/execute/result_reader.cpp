#include "server/database/execute/result_reader.h"

#include <libpq-fe.h>

#include <algorithm>

namespace database {
namespace {

constexpr std::size_t max_skipped_bytes = 8 << 20;

}  // namespace

void ResultReader::take_description(const PGresult& description) {
  for (int i = 0; i < PQnfields(&description); ++i) {
    names_.emplace_back(PQfname(&description, i));
    const TypeId id = type_ids_.emplace_back(PQftype(&description, i));
    const auto own = own_types_.find(id);
    types_.push_back(own != own_types_.end() ? own->second : cache_.find(id));
  }
}

Clips ResultReader::needed_clips() const {
  Clips clips;
  clips.reserve(types_.size());
  for (const auto& type : types_)
    clips.push_back(type ? clip_for(type->base_name, type->is_fixed_width) : Clip::as_any_type);
  return clips;
}

bool ResultReader::knows_types() const { return std::ranges::count(types_, nullptr) == 0; }

void ResultReader::find_types(Transaction& transaction) {
  if (knows_types()) return;
  const TypesById found = cache_.describe(transaction, type_ids_);
  for (std::size_t i = 0; i < types_.size(); ++i) types_[i] = found.at(type_ids_[i]);
}

void ResultReader::start(const Rows::Format& format) {
  format_ = format;
  if (!knows_types()) return;
  std::vector<ResultColumn> columns;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    columns.push_back({names_[i], types_[i]->name, types_[i]->encoding, types_[i]->is_fixed_width});
  }
  rows_.emplace(std::move(columns), format);
}

bool ResultReader::take_row(const PGresult& row) {
  cells_.assign(names_.size(), std::nullopt);
  for (int i = 0; i < std::ssize(cells_); ++i) {
    if (PQgetisnull(&row, 0, i) != 0) continue;
    cells_[static_cast<std::size_t>(i)].emplace(PQgetvalue(&row, 0, i), PQgetlength(&row, 0, i));
  }
  if (rows_ && rows_->add(cells_)) return true;
  // Text can be longer than the JSON that it becomes.
  if (!rows_ && held_bytes_ <= format_.max_bytes + max_skipped_bytes) {
    hold(cells_);
    return true;
  }
  return (skipped_bytes_ += PQresultMemorySize(&row)) <= max_skipped_bytes;
}

void ResultReader::hold(const Rows::Cells& cells) {
  held_.emplace_back(cells.begin(), cells.end());
  for (const auto& cell : cells) held_bytes_ += cell.value_or("").size() + 1;
}

Rows ResultReader::finish(Transaction& transaction) {
  if (rows_) return std::move(*rows_);
  find_types(transaction);
  start(format_);
  for (const auto& row : held_) rows_->add({row.begin(), row.end()});
  if (skipped_bytes_ > 0) rows_->mark_truncated();
  return std::move(*rows_);
}

}  // namespace database
