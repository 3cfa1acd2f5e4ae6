#include "server/admin/init/yaml_text.h"

#include <fmt/core.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "base/word_list.h"
#include "server/admin/init/hints.h"

namespace admin {
namespace {

constexpr std::size_t widest = 114;

// A list that goes on below where it would be too wide.
void add_wrapped_list(Names& lines, const std::string& key, const Names& items) {
  const std::string start = fmt::format("  {}: [", key);
  lines.push_back(start);
  for (const std::string& item : items) {
    const std::string text = yaml_scalar(item);
    if (&item != &items.front()) {
      lines.back() += ',';
      if (lines.back().size() + text.size() < widest) {
        lines.back() += ' ';
      } else {
        lines.emplace_back(start.size(), ' ');
      }
    }
    lines.back() += text;
  }
  lines.back() += ']';
}

void offer_masks(Names& lines, const Entry& entry) {
  Names masks;
  for (const std::string& name : entry.shown) {
    const std::string mask = likely_mask(*entry.relation, *entry.relation->column(name));
    if (!mask.empty()) masks.push_back(yaml_scalar(name) + ": " + yaml_scalar(mask));
  }
  if (masks.empty()) return;
  lines.push_back(fmt::format("  # mask: {{{}}}  # likely personal data", base::join(masks)));
  if (lines.back().size() <= widest) return;
  lines.back() = "  # mask:  # likely personal data";
  for (const std::string& mask : masks) lines.push_back("  #   " + mask);
}

void add_rules(Names& lines, const Entry& entry) {
  add_wrapped_list(lines, "show", entry.shown);
  if (!entry.secrets.empty()) {
    add_wrapped_list(lines, "hide", entry.secrets);
    lines.back() += "  # likely secrets";
  }
  offer_masks(lines, entry);
  if (const std::string filter = likely_filter(*entry.relation); !filter.empty()) {
    lines.push_back(fmt::format("  # where: {}  # without this, deleted rows are counted", yaml_scalar(filter)));
    lines.push_back(fmt::format("  # {}", offer_of_no_barrier));
  }
}

void add_keys(Names& lines, const Entry& entry) {
  if (entry.keys.empty()) {
    const Names guess = likely_key(entry);
    lines.push_back(guess.empty() ? "  # key: [the columns that make a row unique]; with it, wrong sums get a warning"
                                  : fmt::format("  # key: {}  # if it is unique; with it, wrong sums get a warning",
                                                yaml_list(guess)));
    return;
  }
  lines.push_back("  grain: " + yaml_scalar("One row per " + base::join(entry.keys[0], " and ") + '.'));
  lines.push_back("  key: " + yaml_list(entry.keys[0]));
  Names further;
  for (std::size_t i = 1; i < entry.keys.size(); ++i) further.push_back(yaml_list(entry.keys[i]));
  if (!further.empty()) lines.push_back(fmt::format("  unique: [{}]", base::join(further)));
}

void add_columns(Names& lines, const Entry& entry) {
  bool has_heading = false;
  for (const std::string& name : entry.shown) {
    const Column& column = *entry.relation->column(name);
    Names notes;
    if (!column.comment.empty()) notes.push_back("description: " + yaml_scalar(column.comment));
    if (!column.values.empty()) notes.push_back("values: " + yaml_list(column.values));
    if (const std::string unit = likely_unit_column(entry, column); !unit.empty()) {
      notes.push_back("unit_column: " + yaml_scalar(unit));
    }
    if (notes.empty()) continue;
    if (!std::exchange(has_heading, true)) lines.emplace_back("  columns:");
    lines.push_back(fmt::format("    {}: {{{}}}", yaml_scalar(name), base::join(notes)));
  }
}

}  // namespace

std::string yaml_scalar(const std::string& text) {
  static const base::WordList other_meanings("null true false yes no on off y n");
  const std::string lower = base::ascii_lower(text);
  const bool is_plain = !text.empty() && lower[0] >= 'a' && lower[0] <= 'z' && !other_meanings.contains(lower) &&
                        lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") == std::string::npos;
  if (is_plain) return text;
  std::string quoted;  // A JSON string is a YAML one.
  base::append_json_string(quoted, text);
  return quoted;
}

std::string yaml_list(Names texts) {
  for (std::string& text : texts) text = yaml_scalar(text);
  return '[' + base::join(texts) + ']';
}

std::string join_as_yaml(const DraftJoin& join) {
  return fmt::format("- {{columns: {}, references: {}{}}}{}", yaml_list(join.columns),
                     yaml_scalar(join.target->relation->sql_name()),
                     join.to == join.target->keys[0] ? "" : ", to: " + yaml_list(join.to),
                     join.source == DraftJoin::Source::names ? "  # inferred" : "");
}

Names entry_as_yaml(const Entry& entry) {
  const Relation& relation = *entry.relation;
  Names lines{"- name: " + yaml_scalar(relation.sql_name()), relation.comment.empty()
                                                                 ? "  # description: What it holds."
                                                                 : "  description: " + yaml_scalar(relation.comment)};
  add_rules(lines, entry);
  add_keys(lines, entry);
  add_columns(lines, entry);
  if (!entry.joins.empty()) lines.emplace_back("  joins:");
  for (const DraftJoin& join : entry.joins) lines.push_back("    " + join_as_yaml(join));
  return lines;
}

}  // namespace admin
