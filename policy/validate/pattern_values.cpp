#include "policy/validate/pattern_values.h"

#include <fmt/core.h>

#include <set>

#include "policy/parse/expressions.h"

namespace policy {

void refuse_unfinished_patterns(const Statement& statement, const std::vector<Parameter>& parameters,
                                const std::vector<std::optional<std::string>>& values) {
  if (values.empty()) return;
  std::set<std::string_view> escapes;
  for_each_node(*statement.select, [&](const Node& node) {
    if (node["name"].last_name().find("~~") != std::string_view::npos) escapes.insert("\\");
    if (node["funcname"].last_name() == "like_escape") escapes.insert(node["args"].at(1)["sval"].string());
  });
  escapes.erase("");
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (const std::string_view escape : escapes) {
      std::string_view rest = values[i] ? std::string_view(*values[i]) : "";
      bool is_unpaired = false;
      for (; rest.ends_with(escape); rest.remove_suffix(escape.size())) is_unpaired = !is_unpaired;
      if (!is_unpaired) continue;
      throw base::Error(
          base::Code::invalid_argument,
          fmt::format("{} must not end in {}, which is LIKE's escape character.", parameters[i].name, escape),
          "Double it, or leave it out.");
    }
  }
}

}  // namespace policy
