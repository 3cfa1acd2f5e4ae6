#include "policy/advice/sought_texts.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

constexpr std::size_t most_texts = 12;
constexpr std::size_t longest_text = 200;

bool holds_text(const ColumnFacts& column) {
  return base::is_any_of(column.type->base_name, {"text", "character varying", "character", "name"}) ||
         column.type->base_name.ends_with("citext");
}

std::optional<SoughtText> sought_in(const Expr& subject, std::string_view symbol, const Expr& value) {
  const Expr& literal = value.without_casts();
  if (!(*literal.node)["sval"] || literal.string().size() > longest_text) return std::nullopt;
  const Expr& column = subject.under_respelling();
  const bool is_respelled = &column != &subject;
  const Origin& origin = column.origin;
  if (!origin || !holds_text(*origin.column) || origin.is_masked()) return std::nullopt;
  if (symbol == "=" && !is_respelled && !values_of(*origin.view, *origin.column).empty()) return std::nullopt;

  // A cast to text changes how citext compares.
  const auto cast_as = [](const Expr& written) { return written.is(Expr::Kind::cast) ? "::text" : ""; };
  std::string tested = quote_identifier(origin.column->name) + cast_as(column);
  if (is_respelled) tested = fmt::format("{}({})", subject.name, tested);
  std::string text(literal.string());
  std::string condition = fmt::format("{} {} {}{}", tested,
                                      symbol == "="    ? "="
                                      : symbol == "~~" ? "LIKE"
                                                       : "ILIKE",
                                      quote_literal(text), cast_as(value));
  if (symbol != "=") std::erase(text, '%');
  return SoughtText{origin.view, origin.column->name, std::move(condition), std::move(text)};
}

}  // namespace

std::vector<SoughtText> sought_texts(const BoundStatement& bound) {
  std::vector<SoughtText> found;
  for (const Expr* each : bound.comparisons()) {
    if (each->is_negated || each->against > Expr::Against::list || !base::is_any_of(each->name, {"=", "~~", "~~*"}))
      continue;
    for (const Expr* value : each->after_first()) {
      std::optional<SoughtText> text =
          found.size() < most_texts ? sought_in(each->first(), each->name, *value) : std::nullopt;
      if (text) base::add_once(found, std::move(*text));
    }
  }
  return found;
}

}  // namespace policy
