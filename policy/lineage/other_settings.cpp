#include "policy/lineage/other_settings.h"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "base/text.h"

namespace policy {
namespace {

std::set<std::string> texts_in(const StoredFunction& function) {
  if (function.has_standard_body) return texts_in(read_node_tree(function.body));
  std::set<std::string> texts;
  for (const char quote : {'\'', '$'}) {
    std::istringstream pieces(function.body);
    for (std::string piece; std::getline(pieces, piece, quote);) texts.insert(piece);
  }
  std::istringstream words(base::ascii_lower(function.body));
  for (std::string last, word; words >> word; last = word) {
    if (last == "show") texts.insert(word.substr(0, word.find(';')));
  }
  return texts;
}

bool is_no(const std::string& value) {
  return base::is_any_of(base::ascii_lower(value), {"0", "f", "false", "no", "off"});
}

bool could_be_a_name(const std::string& text) {
  const auto is_in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c >= 0x80; };
  return !text.empty() && !text.starts_with('.') && !text.ends_with('.') && std::ranges::all_of(text, is_in_name);
}

}  // namespace

bool Switch::may_be_on_by(const std::string& value) const {
  if (value.empty()) return false;
  return text.empty() ||
         !(is_no(text) ? base::is_any_of(base::ascii_lower(value), {"on", "t", "true", "yes"}) : is_no(value));
}

bool Switch::is_on_by(const std::string& value) const {
  return text == "true" ? !value.empty() && !is_no(value)
                        : base::ascii_lower(value).find(base::ascii_lower(text)) != std::string::npos;
}

std::set<std::string> texts_in(const StoredNode& tree) {
  std::set<std::string> texts;
  tree.contains([&](const StoredNode& node) {
    if (base::contains(std::array{text_type_id, varchar_type_id}, node["consttype"].number()))
      texts.insert(node.bytes());
    return false;
  });
  return texts;
}

std::set<std::string> other_settings_in(const StoredSchema& schema, const std::set<Oid>& functions,
                                        std::set<std::string> texts) {
  for (const Oid id : functions) texts.merge(texts_in(schema.functions.at(id)));
  // A helper may be given only the end of a setting's name, to put after 'app.' or into 'app.%s'.
  std::set<std::string> names = texts;
  for (const std::string& text : texts) {
    const std::string start = text.substr(0, text.find('%'));
    if (!start.ends_with('.')) continue;
    for (const std::string& end : texts) {
      if (!base::contains(end, '.')) names.insert(start + end);
    }
  }
  std::erase_if(names, [&](const std::string& name) {
    return !could_be_a_name(name) || !base::contains(name, '.') ||
           base::ascii_lower(name) == base::ascii_lower(schema.tenant_setting);
  });
  return names;
}

}  // namespace policy
