#include <fmt/core.h>

#include "base/number.h"
#include "base/text.h"
#include "policy/advice/finders.h"
#include "policy/rewrite/mask_key.h"

namespace policy {
namespace {

bool has_only(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

std::string_view without_trailing_spaces(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// By the equality of the column's type. Of a type with other spellings for one value, such as a date, nothing is said.
bool may_equal(std::string_view literal, std::string_view value, const ColumnFacts& column) {
  const std::string& type = column.type->base_name;
  if (!column.type->enum_values.empty() || base::is_any_of(type, {"text", "character varying", "name"}))
    return literal == value;
  if (type == "character") return without_trailing_spaces(literal) == without_trailing_spaces(value);
  if (type.ends_with("citext")) {
    const bool is_ascii = base::count_characters(literal) == literal.size();
    return is_ascii ? base::ascii_lower(literal) == base::ascii_lower(value)
                    : base::count_characters(literal) == base::count_characters(value);
  }
  if (base::is_any_of(type, {"smallint", "integer", "bigint", "numeric"}))
    return base::parse_double(literal) == base::parse_double(value);
  return true;
}

// The elements of '{a,b}'; none if it needs more than splitting at commas.
std::vector<std::string> array_elements(std::string_view text) {
  std::vector<std::string> elements;
  if (text.size() < 3 || text.front() != '{' || text.back() != '}' ||
      text.find_first_of("{\\", 1) != std::string_view::npos)
    return {};
  for (text = text.substr(1); !text.empty();) {
    std::string_view element = text.substr(0, text.find_first_of(",}"));
    text.remove_prefix(element.size() + 1);
    element = without_trailing_spaces(element.substr(std::min(element.find_first_not_of(' '), element.size())));
    if (element.size() > 1 && element.front() == '"' && element.back() == '"')
      element = element.substr(1, element.size() - 2);
    if (base::contains(element, '"')) return {};
    if (base::ascii_lower(element) != "null") elements.emplace_back(element);
  }
  return elements;
}

class ValueCheck {
 public:
  ValueCheck(Effort& effort, Warnings& warnings) : effort_(effort), warnings_(warnings) {}

  void check_comparison(const Expr& comparison) {
    if (comparison.name.starts_with("~~") && !has_only(comparison.second().text().value_or(""), "0123456789abcdef%_"))
      warn_if_hashed(comparison.first());
    if (comparison.name != "=") return;
    for (const Expr* value : comparison.after_first()) {
      effort_.spend(1);
      const std::optional<std::string> text = value->text();
      if (!text) continue;
      for (const std::string& each :
           comparison.against == Expr::Against::array ? array_elements(*text) : std::vector{*text})
        check(comparison.first(), each);
    }
  }

 private:
  // It follows from the catalog alone, so it says nothing of the values behind the mask.
  void warn_if_hashed(const Expr& column) {
    const Origin& origin = column.under_respelling().origin;
    if (!origin || !origin.is_hashed()) return;
    warnings_.add(WarningCode::unknown_value,
                  fmt::format("{} is masked: it holds tokens, which no plain value matches. Compare "
                              "it with a token from a result, or use another column.",
                              origin.label()));
  }

  void check(const Expr& column, const std::string& literal) {
    constexpr std::size_t steps_for_an_edit_distance = 200;
    if (literal.size() != token_digits || !has_only(literal, "0123456789abcdef")) warn_if_hashed(column);
    const Origin& origin = column.origin;
    if (!origin || origin.column->type->base_name.ends_with("[]") || origin.is_masked()) return;
    const std::vector<std::string>& values = values_of(*origin.view, *origin.column);
    effort_.spend(values.size() * (1 + literal.size() / 8));
    const auto matches = [&](const std::string& value) { return may_equal(literal, value, *origin.column); };
    if (values.empty() || std::ranges::any_of(values, matches) || warnings_.has_enough(WarningCode::unknown_value))
      return;
    effort_.spend(values.size() * steps_for_an_edit_distance);
    const std::string meant = base::nearest(literal, values);
    warnings_.add(
        WarningCode::unknown_value,
        fmt::format("{} is not a value of {}, which holds {}. {}", quote_literal(base::abbreviate(literal, 60)),
                    origin.label(), base::join(values, ", ", 12),
                    meant.empty() ? "Use one of those." : fmt::format("Did you mean {}?", quote_literal(meant))));
  }

  Effort& effort_;
  Warnings& warnings_;
};

}  // namespace

void find_unknown_values(const BoundStatement& bound, Effort& effort, Warnings& warnings) {
  ValueCheck check(effort, warnings);
  for (const Expr* comparison : bound.comparisons()) check.check_comparison(*comparison);
}

}  // namespace policy
