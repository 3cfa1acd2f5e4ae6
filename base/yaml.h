#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace base {

// A mistake in a file that a person wrote. The message starts with "file:line: ".
struct FileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

constexpr std::size_t largest_file_mebibytes = 8;

// Throws FileError if it cannot be read, or is larger.
std::string read_file(const std::filesystem::path& file, std::size_t most_mebibytes = largest_file_mebibytes);

// A YAML value that knows where it was written. Each accessor throws FileError when the value is of another form.
// Scalars stay the text that was typed. An absent value, like a null one, is false and reads as empty.
class Yaml {
 public:
  static Yaml parse(const std::string& text, const std::string& file_name);
  static Yaml read(const std::filesystem::path& file);

  explicit operator bool() const { return form_ != Form::null; }

  // Refuses any other key, naming the nearest of these.
  void expect_keys(const std::vector<std::string_view>& keys) const;
  bool has(std::string_view key) const;
  const Yaml& operator[](std::string_view key) const;
  const Yaml& required(std::string_view key) const;
  const std::vector<Yaml>& entries() const;
  const std::vector<Yaml>& items() const;

  int line() const { return line_; }  // From 1. In a map, that of its key.
  const std::string& key() const { return key_; }
  const std::string& text() const;
  std::vector<std::string> texts() const;
  // Text alone, or a list of texts. Neither the list nor a text may be empty.
  std::vector<std::string> one_or_more_texts() const;
  bool boolean() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  double positive_number() const;
  // As JSON text. A scalar is a string unless it is unquoted and spells a number, true or false.
  std::string as_json() const;

  [[noreturn]] void fail(const std::string& problem) const;

 private:
  friend class YamlBuilder;
  enum class Form { null, scalar, list, map };

  std::string subject() const;

  Form form_ = Form::null;
  bool is_plain_ = false;  // A scalar with no quotes or tag.
  std::string key_;
  std::string text_;
  std::vector<Yaml> children_;
  std::shared_ptr<const std::string> file_;
  int line_ = 1;
};

}  // namespace base
