#include "base/json_reader.h"

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <charconv>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/number.h"
#include "base/utf8.h"

namespace base {
namespace {

using nlohmann::json;
using Cause = JsonError::Cause;

constexpr std::size_t overhead_of_a_value = 160;

// RapidJSON feeds this because nlohmann's own parser copies a bad token, several times over, into its error.
class Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  Builder(json& root, const JsonLimits& limits) : root_(root), limits_(limits) {}

  bool Null() { return add(nullptr); }
  bool Bool(bool value) { return add(value); }
  bool String(const char* text, rapidjson::SizeType length, bool) { return add(checked({text, length})); }
  bool RawNumber(const char* text, rapidjson::SizeType length, bool) {
    const std::string_view digits(text, length);
    if (add_integer<std::int64_t>(digits) || add_integer<std::uint64_t>(digits)) return true;
    const std::optional<double> number = parse_double(digits);
    return number && add(*number);
  }
  bool Key(const char* text, rapidjson::SizeType length, bool) {
    key_ = checked({text, length});
    return true;
  }
  bool StartObject() { return open(json::object()); }
  bool EndObject(rapidjson::SizeType) { return close(); }
  bool StartArray() { return open(json::array()); }
  bool EndArray(rapidjson::SizeType) { return close(); }

  std::size_t values() const { return values_; }

 private:
  // Checked once unescaped, which also catches half of a surrogate pair.
  static std::string_view checked(std::string_view text) {
    if (!is_utf8(text)) throw JsonError(Cause::malformed, "The message is not valid UTF-8.");
    return text;
  }

  json& next_slot() {
    if (++values_ > limits_.values) {
      throw JsonError(Cause::too_large, fmt::format("The message has more than {} values.", limits_.values));
    }
    if (open_.empty()) return root_;
    json& parent = *open_.back();
    return parent.is_array() ? parent.emplace_back() : parent[std::string(key_)];
  }

  bool add(json value) {
    next_slot() = std::move(value);
    return true;
  }

  template <class Number>
  bool add_integer(std::string_view digits) {
    Number number{};
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return error == std::errc() && end == digits.data() + digits.size() && add(number);
  }

  bool open(json container) {
    if (open_.size() == limits_.depth) {
      throw JsonError(Cause::too_large, fmt::format("The message nests more than {} deep.", limits_.depth));
    }
    open_.push_back(&(next_slot() = std::move(container)));
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  json& root_;
  JsonLimits limits_;
  std::vector<json*> open_;
  std::string_view key_;
  std::size_t values_ = 0;
};

[[noreturn]] void throw_syntax_error(rapidjson::ParseErrorCode code, std::size_t offset) {
  // The builder stops the parser only for a number that no double can hold.
  const char* reason =
      code == rapidjson::kParseErrorTermination ? "Number out of range." : rapidjson::GetParseError_En(code);
  throw JsonError(Cause::malformed, fmt::format("Invalid JSON at byte {}: {}", offset, reason));
}

}  // namespace

std::size_t read_json(std::string& text, json& root, const JsonLimits& limits) {
  constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
  Builder builder(root, limits);
  rapidjson::InsituStringStream stream(text.data());
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, builder);
  if (result.IsError()) throw_syntax_error(result.Code(), result.Offset());
  // The parser takes a NUL for the end.
  if (stream.Tell() != text.size()) throw_syntax_error(rapidjson::kParseErrorDocumentRootNotSingular, stream.Tell());
  return text.size() + builder.values() * overhead_of_a_value;
}

const json& member(const json& object, std::string_view key) {
  static const json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

const std::string& text_of(const json& value) {
  static const std::string empty;
  return value.is_string() ? value.get_ref<const std::string&>() : empty;
}

}  // namespace base
