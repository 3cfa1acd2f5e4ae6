#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace base {

// Appends `text` in quotes. Whatever goes in, the result is well-formed UTF-8: a stray byte becomes U+FFFD. U+2028 and
// U+2029 are escaped, as some clients take them for line ends.
void append_json_string(std::string& json, std::string_view text);

// Writes JSON on one line, in the order given, with all text made safe as above.
class JsonWriter {
 public:
  JsonWriter& begin_object() { return begin('{'); }
  // One that starts with the members of `object`, which is JSON already.
  JsonWriter& begin_object(std::string_view object) { return splice(object.substr(0, object.size() - 1)); }
  JsonWriter& end_object() { return end('}'); }
  JsonWriter& begin_array() { return begin('['); }
  JsonWriter& end_array() { return end(']'); }

  JsonWriter& key(std::string_view name);
  JsonWriter& string(std::string_view text);
  JsonWriter& boolean(bool value) { return splice(value ? "true" : "false"); }
  JsonWriter& number(int value) { return splice(std::to_string(value)); }
  // A value that is JSON already. It is copied, not parsed.
  JsonWriter& splice(std::string_view json);

  void reserve(std::size_t more_bytes) { text_.reserve(text_.size() + more_bytes); }
  std::size_t size() const { return text_.size(); }
  std::string take() { return std::move(text_); }

 private:
  JsonWriter& begin(char bracket);
  JsonWriter& end(char bracket);
  void separate();

  std::string text_;
};

}  // namespace base
