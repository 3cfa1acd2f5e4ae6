#include "server/cli/audit/constants.h"

#include <fmt/core.h>

#include <cctype>

#include "base/text.h"
#include "policy/bind/bound_statement.h"
#include "policy/load/catalog_sections.h"
#include "policy/parse/spliced_sql.h"

namespace cli {
namespace {

using base::is_any_of;
using policy::find_parameter_type;
using policy::Node;

// Whether this character would run together with a number or a parameter beside it.
bool joins_tokens(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

class Finder {
 public:
  Finder(const std::string& sql, const policy::Resolution* resolution) : sql_(sql), resolution_(resolution) {}

  void search(const Node& node) {
    // PostgreSQL matches expressions among these clauses, and two parameters would not match as two constants do.
    if (is_any_of(node.key(),
                  {"targetList", "groupClause", "havingClause", "sortClause", "distinctClause", "windowClause"}))
      return;
    if (node.key() == "limitCount") offer_limit(node);
    if (is_any_of(node.key(), {"whereClause", "quals"})) {
      const policy::BoundStatement condition(node);
      for (const policy::Expr* each : condition.comparisons()) {
        const char sign = each->name[0];
        if (each->against != policy::Expr::Against::value || (sign == '~' && !each->name.starts_with("~~"))) continue;
        offer(*each->first().node, *each->second().node,
              sign == '>'   ? "_from"
              : sign == '<' ? "_to"
              : sign == '~' ? "_pattern"
                            : "");
      }
    }
    for (const Node& child : node) search(child);
  }

  std::vector<Constant> found;

 private:
  void offer(const Node& reference, const Node& value, const char* suffix) {
    if (!reference.is("ColumnRef") || !value.is("A_Const")) return;
    const policy::Column* column = resolution_ != nullptr ? resolution_->column_of(reference) : nullptr;
    const policy::ColumnFacts* facts = column != nullptr ? column->facts : nullptr;
    const policy::ParameterType* column_type = facts != nullptr ? find_parameter_type(facts->type->base_name) : nullptr;
    const std::string name(reference["fields"].last_name());
    policy::Parameter parameter{.name = policy::is_word(name, "") ? name : "value"};

    std::string spelling = plain_spelling(value);
    if (spelling.empty()) return;
    if (value["sval"]) {
      parameter.type = column_type;
      if (column_type == nullptr || !parameter.accept(value["sval"].string())) return;
    } else {
      const bool is_decimal = base::contains(spelling, '.') ||
                              (column_type != nullptr && column_type->kind == policy::ParameterType::Kind::decimal);
      parameter.type = find_parameter_type(is_decimal ? "numeric" : "bigint");
      if (!parameter.accept(spelling)) return;
    }
    found.push_back({offset_of(value), std::move(spelling), std::move(parameter), suffix});
  }

  void offer_limit(const Node& value) {
    const std::string spelling = value["ival"] ? plain_spelling(value) : "";
    policy::Parameter limit{.name = "limit", .type = find_parameter_type("integer"), .minimum = "0"};
    limit.default_value = limit.accept(spelling);
    if (limit.default_value) found.push_back({offset_of(value), spelling, limit});
  }

  // The tree says where a constant starts but not where it ends, so this is empty for E'…', $$…$$, 1e3 and the like.
  std::string plain_spelling(const Node& value) const {
    if (value.location() < 0) return {};
    const std::string_view rest = std::string_view(sql_).substr(offset_of(value));
    if (value["sval"]) {
      const std::string quoted = policy::quote_literal(value["sval"].string());
      return rest.starts_with(quoted) ? quoted : "";
    }
    const std::size_t end = std::min(rest.find_first_not_of("0123456789.", rest.starts_with('-') ? 1 : 0), rest.size());
    return end < rest.size() && joins_tokens(rest[end]) ? "" : std::string(rest.substr(0, end));
  }

  static std::size_t offset_of(const Node& value) { return static_cast<std::size_t>(value.location()); }

  const std::string& sql_;
  const policy::Resolution* resolution_;
};

}  // namespace

std::vector<Constant> replaceable_constants(const policy::Statement& statement, const policy::Resolution* resolution) {
  Finder finder(statement.tree->sql(), resolution);
  finder.search(*statement.select);
  std::ranges::sort(finder.found, {}, &Constant::offset);
  return std::move(finder.found);
}

std::string with_parameters(const std::string& sql, const std::vector<Constant>& constants) {
  std::vector<policy::Edit> edits;
  for (const Constant& constant : constants) {
    const std::size_t end = constant.offset + constant.spelling.size();
    const std::string text = fmt::format("{}${}{}", joins_tokens(sql[constant.offset - 1]) ? " " : "", edits.size() + 1,
                                         joins_tokens(sql[end]) ? " " : "");
    edits.push_back({constant.offset, end, {text, constant.offset}});
  }
  return policy::spliced(sql, std::move(edits)).text();
}

}  // namespace cli
