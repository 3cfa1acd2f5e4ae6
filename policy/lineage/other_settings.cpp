#include "policy/lineage/other_settings.h"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "base/text.h"
#include "policy/lineage/telling_names.h"

namespace policy {
namespace {

std::set<std::string> texts_in(const StoredFunction& function) {
  if (function.has_standard_body) return texts_in(read_node_tree(function.body));
  std::set<std::string> texts;
  for (const char quote : {'\'', '$'}) {
    std::istringstream pieces(function.body);
    for (std::string piece; std::getline(pieces, piece, quote);) texts.insert(piece);
  }
  return texts;
}

bool could_be_a_name(const std::string& text) {
  const auto is_in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c >= 0x80; };
  return !text.empty() && !text.starts_with('.') && !text.ends_with('.') && std::ranges::all_of(text, is_in_name);
}

}  // namespace

// Off is harmless for app.is_admin, and not for app.rls_enabled.
Switch Switch::of_unknown_use(const std::string& setting) {
  return {setting, names_a_switch(setting) && !base::ascii_lower(setting).ends_with("enabled") ? "true" : ""};
}

bool Switch::may_be_on_by(const std::string& value) const {
  return is_on_by(value) ||
         !base::is_any_of(base::ascii_lower(value), {"", "0", "f", "false", "no", "off", "on", "t", "true", "yes"});
}

bool Switch::is_on_by(const std::string& value) const {
  if (text.empty()) return !value.empty();
  const std::string lower = base::ascii_lower(value);
  return text == "true" ? !base::is_any_of(lower, {"", "0", "f", "false", "no", "off"})
                        : lower.find(base::ascii_lower(text)) != std::string::npos;
}

std::set<std::string> texts_in(const StoredNode& tree) {
  std::set<std::string> texts;
  tree.contains([&](const StoredNode& node) {
    if (node["consttype"].number() == text_type_id) texts.insert(node.bytes());
    return false;
  });
  return texts;
}

std::set<std::string> other_settings_in(const StoredSchema& schema, const std::set<Oid>& functions,
                                        std::set<std::string> texts) {
  for (const Oid id : functions) texts.merge(texts_in(schema.functions.at(id)));
  // A helper may be given only the end of a setting's name.
  const std::string start = schema.tenant_setting.substr(0, schema.tenant_setting.rfind('.') + 1);
  const bool has_helper = texts.contains(start) || texts.contains(start + "%s");
  std::set<std::string> names;
  for (const std::string& text : texts) {
    const std::string name = has_helper && !base::contains(text, '.') ? start + text : text;
    if (could_be_a_name(name) && base::contains(name, '.') &&
        base::ascii_lower(name) != base::ascii_lower(schema.tenant_setting))
      names.insert(name);
  }
  return names;
}

}  // namespace policy
