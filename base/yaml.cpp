#include "base/yaml.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/json.h"
#include "base/number.h"
#include "base/text.h"

namespace base {
namespace {

bool read_whole(const std::string& text, std::int64_t& number) {
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  return result.ec == std::errc() && result.ptr == end;
}

// A misplaced connection string must not reach a log.
std::string shown(const std::string& text) {
  return text.find_first_of(":=@") == std::string::npos ? '"' + abbreviate(text, 40) + '"' : "(not shown)";
}

}  // namespace

void Yaml::fail(const std::string& problem) const {
  throw FileError(fmt::format("{}:{}: {}", file_ ? *file_ : "", line_, problem));
}

std::string Yaml::subject() const { return key_.empty() ? "this entry" : shown(key_); }

const std::vector<Yaml>& Yaml::entries() const {
  if (*this && form_ != Form::map) fail(subject() + " must hold `key: value` pairs, with a space after each colon");
  return children_;
}

const std::vector<Yaml>& Yaml::items() const {
  if (*this && form_ != Form::list) fail(subject() + " must be a list: [a, b], or one `- item` on each line");
  return children_;
}

void Yaml::expect_keys(const std::vector<std::string_view>& keys) const {
  for (const Yaml& entry : entries()) {
    if (contains(keys, entry.key_)) continue;
    const std::vector<std::string> known(keys.begin(), keys.end());
    const std::string meant = nearest(entry.key_, known);
    entry.fail(fmt::format("unknown key {}; {}the keys here are {}{}", shown(entry.key_),
                           meant.empty() ? "" : fmt::format("did you mean \"{}\"? All ", meant), join(known),
                           entry || !meant.empty() ? "" : ". Inside {…}, text with a comma needs quotes"));
  }
}

bool Yaml::has(std::string_view key) const { return (*this)[key].file_ != nullptr; }

const Yaml& Yaml::operator[](std::string_view key) const {
  static const Yaml absent;
  const auto found = std::ranges::find(entries(), key, &Yaml::key_);
  return found == children_.end() ? absent : *found;
}

const Yaml& Yaml::required(std::string_view key) const {
  const Yaml& value = (*this)[key];
  if (!value) (has(key) ? value : *this).fail(fmt::format("\"{}\" is required", key));
  return value;
}

const std::string& Yaml::text() const {
  if (*this && form_ != Form::scalar) fail(subject() + " must be text; put it in quotes if it holds [, { or a colon");
  return text_;
}

std::vector<std::string> Yaml::texts() const {
  std::vector<std::string> texts;
  for (const Yaml& item : items()) {
    if (!item) item.fail(subject() + " has an item that YAML reads as null; put it in quotes, or remove it");
    texts.push_back(item.text());
  }
  return texts;
}

std::vector<std::string> Yaml::one_or_more_texts() const {
  std::vector<std::string> all = form_ == Form::scalar ? std::vector{text_} : texts();
  if (*this && (all.empty() || contains(all, ""))) fail(subject() + " must be text, or a list of texts, and not empty");
  return all;
}

bool Yaml::boolean() const {
  const std::string word = ascii_lower(text());
  if (is_any_of(word, {"true", "yes", "on"})) return true;
  if (*this && !is_any_of(word, {"false", "no", "off"})) fail(subject() + " must be true or false");
  return false;
}

std::int64_t Yaml::integer(std::int64_t least, std::int64_t most) const {
  std::int64_t number = 0;
  if (!read_whole(text(), number) || number < least || number > most) {
    fail(fmt::format("{} must be a whole number from {} to {}, in plain digits with no unit; found {}", subject(),
                     least, most, shown(text_)));
  }
  return number;
}

double Yaml::positive_number() const {
  const double number = parse_double(text()).value_or(0);
  if (!std::isfinite(number) || number <= 0) {
    fail(fmt::format("{} must be a number above 0, with no unit or separator; found {}", subject(), shown(text_)));
  }
  return number;
}

std::string Yaml::as_json() const {
  if (form_ == Form::null) return "null";
  if (form_ == Form::scalar) {
    const Json typed = Json::parse(ascii_lower(text_), nullptr, false);
    return compact(is_plain_ && (typed.is_number() || typed.is_boolean()) ? typed : Json(text_));
  }
  std::vector<std::string> parts;
  parts.reserve(children_.size());
  for (const Yaml& child : children_) {
    parts.push_back((form_ == Form::map ? compact(Json(child.key_)) + ':' : "") + child.as_json());
  }
  return form_ == Form::map ? '{' + join(parts, ",") + '}' : '[' + join(parts, ",") + ']';
}

}  // namespace base
