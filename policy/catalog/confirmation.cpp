#include "policy/catalog/confirmation.h"

#include <fmt/core.h>

#include <functional>

#include "base/error.h"
#include "base/text.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

// A longer value from the row is cut, or it could push the question off the screen.
constexpr std::size_t longest_cell = 200;
// An argument is written as it is given, so the person must see all of it.
constexpr std::size_t longest_argument = 1000;

std::optional<std::string> fill(std::string_view pattern,
                                const std::function<std::string(std::string_view)>& value_of) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    if (c != '{' && c != '}') {
      text += c;
    } else if (at + 1 < pattern.size() && pattern[at + 1] == c) {
      text += pattern[++at];
    } else {
      const std::size_t end = pattern.find_first_of("{}", at + 1);
      if (c == '}' || end == std::string_view::npos || pattern[end] == '{' || end == at + 1) return std::nullopt;
      text += value_of(pattern.substr(at + 1, end - at - 1));
      at = end;
    }
  }
  return text;
}

// What breaks a line, reorders or hides text, looks like our quotes, or is markup to a client that renders Markdown.
bool could_pose(char32_t code) {
  constexpr std::pair<char32_t, char32_t> ranges[] = {
      {0, 0x1F},        {0x7F, 0x9F},     {0xAD, 0xAD},     {0x2BA, 0x2BA},    {0x2DD, 0x2DD},   {0x2EE, 0x2EE},
      {0x61C, 0x61C},   {0x200B, 0x200F}, {0x201C, 0x201F}, {0x2028, 0x202E},  {0x2033, 0x2036}, {0x2060, 0x206F},
      {0x301D, 0x301F}, {0xFEFF, 0xFEFF}, {0xFF02, 0xFF02}, {0xE0000, 0xE007F}};
  return base::contains(std::u32string_view(U"\"\\<`[]*~"), code) ||
         std::ranges::any_of(ranges, [&](const auto& range) { return range.first <= code && code <= range.second; });
}

bool is_plain(std::string_view value) {
  constexpr std::size_t longest_word = 40;
  return !value.empty() && value.size() <= longest_word && value != "NULL" &&
         std::ranges::all_of(value, [](unsigned char c) {
           return std::isalnum(c) != 0 || base::contains(std::string_view("_.:+-"), c);
         });
}

std::string displayed(const std::optional<std::string>& value, std::size_t longest) {
  if (!value) return "NULL";
  if (is_plain(*value)) return *value;
  const std::string kept = base::abbreviate(*value, longest);
  std::string text = "\"";
  for (std::string_view rest = kept; !rest.empty();) {
    const auto [character, code] = base::take_character(rest);
    const bool may_start_entity = code == '&' && !rest.starts_with(' ');
    text += could_pose(code) || may_start_entity ? fmt::format("\\u{{{:X}}}", static_cast<unsigned>(code))
                                                 : std::string(character);
  }
  return text + '"';
}

}  // namespace

std::optional<std::vector<std::string>> columns_in_prompt(std::string_view pattern) {
  std::vector<std::string> names;
  const auto note = [&](std::string_view name) { return names.emplace_back(name); };
  return fill(pattern, note) ? std::optional(names) : std::nullopt;
}

std::string prompt_for(std::string_view pattern, const std::vector<Shown>& row, const std::vector<Shown>& arguments) {
  const auto cell = [&](std::string_view name) {
    const auto found = std::ranges::find(row, name, &Shown::name);
    if (found == row.end()) {
      throw Error(Code::invalid_query,
                  fmt::format("This action's approval prompt names {}, which its preview lacks.", name),
                  "Tell the administrator.");
    }
    return displayed(found->value, longest_cell);
  };
  std::string question = fill(pattern, cell).value();
  if (!arguments.empty()) question += "\n\nArguments, as the model wrote them:";
  for (const Shown& argument : arguments) {
    if (argument.value && base::count_characters(*argument.value) > longest_argument) {
      throw Error(Code::input_too_large, fmt::format("The argument {} is too long to show to a person.", argument.name),
                  fmt::format("Keep it to {} characters.", longest_argument));
    }
    question += fmt::format("\n- {}: {}", argument.name, displayed(argument.value, longest_argument));
  }
  return question;
}

}  // namespace policy
