#include "policy/catalog/parameter.h"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "base/number.h"
#include "base/text.h"

namespace policy {
namespace {

using base::Decimal;
using TypeKind = ParameterType::Kind;

constexpr std::array<ParameterType, 14> types{{
    {"text", 25, TypeKind::text, "text"},
    {"smallint", 21, TypeKind::integer, "a whole number", INT16_MAX},
    {"integer", 23, TypeKind::integer, "a whole number", INT32_MAX},
    {"bigint", 20, TypeKind::integer, "a whole number", INT64_MAX},
    {"numeric", 1700, TypeKind::decimal, "a number"},
    {"real", 700, TypeKind::decimal, "a number"},
    {"double precision", 701, TypeKind::decimal, "a number"},
    {"boolean", 16, TypeKind::boolean, "true or false"},
    {"date", 1082, TypeKind::date, "a date such as 2026-01-31"},
    {"timestamp", 1114, TypeKind::timestamp, "a date and time with no zone, such as 2026-01-31T09:30:00"},
    {"timestamptz", 1184, TypeKind::timestamptz, "a date and time such as 2026-01-31T09:30:00Z"},
    {"time", 1083, TypeKind::other, "a time such as 09:30:00"},
    {"interval", 1186, TypeKind::other, "a duration such as P7D"},
    {"uuid", 2950, TypeKind::other, "a UUID"},
}};

constexpr std::array<std::pair<std::string_view, std::string_view>, 12> aliases{{
    {"varchar", "text"},
    {"character varying", "text"},
    {"int2", "smallint"},
    {"int", "integer"},
    {"int4", "integer"},
    {"int8", "bigint"},
    {"decimal", "numeric"},
    {"float4", "real"},
    {"float8", "double precision"},
    {"bool", "boolean"},
    {"timestamp without time zone", "timestamp"},
    {"timestamp with time zone", "timestamptz"},
}};

std::optional<std::string> plain_integer(std::string_view text, const ParameterType& type) {
  if (const std::size_t point = text.find('.'); point != std::string_view::npos && text.substr(point) == ".0")
    text.remove_suffix(2);
  std::int64_t number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  if (result.ec != std::errc() || result.ptr != text.data() + text.size() || number < -type.largest - 1 ||
      number > type.largest) {
    return std::nullopt;
  }
  return std::to_string(number);
}

// PostgreSQL would guess at 01/02/2026, and silently drop a time or a zone that the type lacks. It checks the rest.
bool is_iso_moment(std::string_view text, TypeKind kind) {
  constexpr std::string_view date = "0000-00-00";
  const auto fits = [](char wanted, char c) { return wanted == '0' ? c >= '0' && c <= '9' : c == wanted; };
  if (text.size() < date.size() || !std::equal(date.begin(), date.end(), text.begin(), fits)) return false;
  const std::string_view rest = text.substr(date.size());
  if (kind == TypeKind::date) return rest.empty();
  return rest.find_first_not_of(kind == TypeKind::timestamp ? "T 0123456789:." : "T 0123456789:.Z+-") ==
         std::string_view::npos;
}

std::optional<std::string> plain_form(std::string_view value, const ParameterType& type) {
  switch (type.kind) {
    case TypeKind::integer:
      return plain_integer(value, type);
    case TypeKind::decimal:
      if (!Decimal::parse(value)) return std::nullopt;
      break;
    case TypeKind::boolean:
      if (std::string word = base::ascii_lower(value); base::is_any_of(word, {"true", "false"})) return word;
      return std::nullopt;
    case TypeKind::date:
    case TypeKind::timestamp:
    case TypeKind::timestamptz:
      if (!is_iso_moment(value, type.kind)) return std::nullopt;
      break;
    case TypeKind::text:
    case TypeKind::other:
      if (base::contains(value, '\0')) return std::nullopt;
  }
  return std::string(value);
}

}  // namespace

const ParameterType* find_parameter_type(std::string_view name) {
  for (const auto& [alias, meaning] : aliases) {
    if (name == alias) name = meaning;
  }
  const auto* found = std::ranges::find(types, name, &ParameterType::name);
  return found == types.end() ? nullptr : found;
}

std::vector<std::string> parameter_type_names() {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const ParameterType& type : types) names.emplace_back(type.name);
  return names;
}

std::optional<std::string> Parameter::accept(std::string_view value) const {
  std::optional<std::string> plain = plain_form(value, *type);
  if (!plain) return std::nullopt;
  if (!minimum.empty() && Decimal::parse(*plain) < Decimal::parse(minimum)) return std::nullopt;
  if (!maximum.empty() && Decimal::parse(*plain) > Decimal::parse(maximum)) return std::nullopt;
  const auto is_it = [&](const std::string& choice) {
    return type->is_number() ? Decimal::parse(choice) == Decimal::parse(*plain) : choice == *plain;
  };
  return choices.empty() || std::ranges::any_of(choices, is_it) ? plain : std::nullopt;
}

std::string Parameter::expectation() const {
  if (!choices.empty()) return "one of " + base::join(choices, ", ", 50);
  if (!minimum.empty() && !maximum.empty()) return fmt::format("{} from {} to {}", type->form, minimum, maximum);
  std::string text(type->form);
  if (type->kind == TypeKind::integer) text += fmt::format(" that fits {}", type->name);
  if (!minimum.empty()) text += ", at least " + minimum;
  if (!maximum.empty()) text += ", at most " + maximum;
  return text;
}

}  // namespace policy
