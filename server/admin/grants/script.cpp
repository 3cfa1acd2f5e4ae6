#include "server/admin/grants/script.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "policy/catalog/names.h"

namespace admin {
namespace {

// A name may hold a line break, which would end the comment.
std::string comment_line(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return "-- " + text + '\n';
}

std::string stop_unless_authorized(const std::vector<Authority>& authorities) {
  if (authorities.empty()) return "";
  std::string body;
  for (const Authority& authority : authorities) {
    body += fmt::format("  IF NOT {} THEN\n    RAISE USING MESSAGE = {};\n  END IF;\n", authority.test,
                        policy::quote_literal("This part was not applied. Run it as " + authority.who + '.'));
  }
  return "-- A GRANT by a role that may not give it would only warn.\n" + do_block(body);
}

}  // namespace

std::string do_block(const std::string& body) {
  std::string tag = "$do$";
  while (body.find(tag) != std::string::npos) tag.insert(1, "_");
  return fmt::format("DO {0}BEGIN\n{1}END{0};\n", tag, body);
}

void GrantScript::comment(const std::string& text) { comment_ += '\n' + comment_line(text); }

void GrantScript::note(const std::string& text) { notes_ += comment_line(text); }

void GrantScript::add(const Authority& authority, const std::string& sql) {
  steps_.push_back({authority, std::exchange(comment_, "") + sql});
}

void GrantScript::append(const GrantScript& other) {
  steps_.insert(steps_.end(), other.steps_.begin(), other.steps_.end());
  notes_ += other.notes_;
}

std::vector<GrantScript::Part> GrantScript::parts() const {
  std::vector<Part> parts(1);
  for (const auto& [authority, sql] : steps_) {
    const std::string who = authority.is_ours ? "" : authority.who;
    auto part = std::ranges::find(parts, who, &Part::who);
    if (part == parts.end()) part = parts.insert(authority.creates_role ? parts.begin() : parts.end(), Part{who});
    part->sql += sql;
    // One object stands for all that have the same owner.
    if (!authority.test.empty() &&
        std::ranges::find(part->tested, authority.who, &Authority::who) == part->tested.end()) {
      part->tested.push_back(authority);
    }
  }
  std::erase_if(parts, [](const Part& part) { return part.sql.empty(); });
  return parts;
}

std::string GrantScript::sql() const {
  const std::vector<Part> all = parts();
  std::string text = notes_;
  for (const Part& part : all) {
    text += '\n';
    if (all.size() > 1 || !part.who.empty()) {
      text += comment_line("Run this part as " + (part.who.empty() ? "the role that printed it" : part.who) + '.');
    }
    text += fmt::format("BEGIN;\n{}{}\nCOMMIT;\n", stop_unless_authorized(part.tested), part.sql);
  }
  return text;
}

std::vector<std::string> GrantScript::others() const {
  std::vector<std::string> others;
  for (const Part& part : parts()) {
    if (!part.who.empty()) others.push_back(part.who);
  }
  return others;
}

}  // namespace admin
