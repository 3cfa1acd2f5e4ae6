// Builds a Yaml from the parser's events, which unlike yaml-cpp's own tree show duplicate keys and alias growth.

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <cerrno>
#include <fstream>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include "base/text.h"
#include "base/utf8.h"
#include "base/yaml.h"

namespace base {
namespace {

constexpr std::size_t max_expanded_bytes = 64 << 20;
constexpr std::size_t max_depth = 32;

// yaml-cpp's messages speak of its grammar. Name the slips that people make.
std::string explain(const YAML::Exception& error, const std::string& text) {
  std::istringstream lines(text);
  std::string line;
  for (int number = 0; number <= error.mark.line && std::getline(lines, line);) ++number;
  if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string::npos) {
    return "a tab indents this line; YAML needs spaces";
  }
  if (line.starts_with("```")) return "this line is Markdown's fence, not YAML; remove it, and the one at the end";
  if (text.find(":\u00A0") != std::string::npos) {
    return error.msg + "; a no-break space follows a colon in this file, where YAML needs a plain one";
  }
  if (line.find('?') != std::string::npos && line.find_first_of("{[") != std::string::npos) {
    return error.msg + "; inside {…} or […], text with a ? needs quotes";
  }
  return error.msg + "; check the indentation, and put quotes around text that holds a colon or starts with a symbol";
}

}  // namespace

class YamlBuilder final : public YAML::EventHandler {
 public:
  explicit YamlBuilder(const std::string& file_name) : file_(std::make_shared<std::string>(file_name)) {
    root_.file_ = file_;
  }

  Yaml take() { return std::move(root_); }

  Yaml at(const YAML::Mark& mark, Yaml::Form form = Yaml::Form::null) const {
    Yaml value;
    value.form_ = form;
    value.file_ = file_;
    value.line_ = mark.line + 1;
    return value;
  }

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(at(mark), anchor); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    Yaml value = at(mark, Yaml::Form::scalar);
    if (!is_utf8(text)) value.fail("this text is not UTF-8; save the file as UTF-8");
    if (text.find('\0') != std::string::npos) value.fail("this text holds a NUL character");
    value.text_ = text;
    value.is_plain_ = tag == "?";
    if (!open_.empty() && !open_.back().key) open_.back().key_is_merge = text == "<<" && tag == "?";
    add(std::move(value), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) at(mark).fail("an alias stands inside its own anchor");
    add(copy(found->second, mark), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(at(mark, Yaml::Form::list), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(at(mark, Yaml::Form::map), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Yaml value;
    YAML::anchor_t anchor;
    std::optional<Yaml> key;
    bool key_is_merge = false;  // An unquoted `<<`.
    std::set<std::string> keys;
    std::vector<Yaml> merged;  // The maps under `<<`.
  };

  void charge(const Yaml& value, const YAML::Mark& mark, std::size_t depth) {
    expanded_bytes_ += sizeof value + value.key_.size() + value.text_.size();
    if (expanded_bytes_ > max_expanded_bytes || depth > max_depth) {
      at(mark).fail(
          fmt::format("aliases expand the file past {} MiB or {} levels", max_expanded_bytes >> 20, max_depth));
    }
    for (const Yaml& child : value.children_) charge(child, mark, depth + 1);
  }

  Yaml copy(const Yaml& value, const YAML::Mark& mark) {
    charge(value, mark, open_.size());
    return value;
  }

  void open(Yaml value, YAML::anchor_t anchor) {
    if (open_.size() == max_depth) value.fail(fmt::format("the file nests deeper than {} levels", max_depth));
    open_.push_back({std::move(value), anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (const Yaml& map : done.merged) {
      for (const Yaml& entry : map.entries()) {
        if (done.keys.insert(entry.key_).second) done.value.children_.push_back(entry);
      }
    }
    add(std::move(done.value), done.anchor);
  }

  void add(Yaml value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    if (open_.empty()) {
      if (root_.form_ == Yaml::Form::scalar && value) {
        root_.fail("this is not a key and its value; a plain space must follow the colon, and not a no-break space");
      }
      if (root_ && value) value.fail("a second document starts here; remove the --- before it");
      if (value) root_ = std::move(value);
    } else if (Open& parent = open_.back(); parent.value.form_ == Yaml::Form::list) {
      value.key_.clear();
      parent.value.children_.push_back(std::move(value));
    } else if (!parent.key) {
      if (value.form_ != Yaml::Form::scalar) value.fail("a key must be text; put it in quotes");
      parent.key = std::move(value);
    } else {
      add_entry(parent, std::move(value));
    }
  }

  static void add_entry(Open& map, Yaml value) {
    value.key_ = std::move(map.key->text_);
    value.line_ = map.key->line_;
    map.key.reset();
    if (!std::exchange(map.key_is_merge, false)) {
      if (!map.keys.insert(value.key_).second) value.fail("duplicate key " + value.subject() + "; merge the two");
      map.value.children_.push_back(std::move(value));
    } else if (value.form_ == Yaml::Form::list) {
      map.merged.insert(map.merged.end(), value.children_.begin(), value.children_.end());
    } else {
      map.merged.push_back(std::move(value));
    }
  }

  std::shared_ptr<const std::string> file_;
  Yaml root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Yaml> anchors_;
  std::size_t expanded_bytes_ = 0;
};

Yaml Yaml::parse(const std::string& text, const std::string& file_name) {
  YamlBuilder builder(file_name);
  if (text.find('\r') != std::string::npos && text.find('\n') == std::string::npos) {
    builder.at({}).fail("its lines end in CR alone; save the file with LF or CRLF");
  }
  std::istringstream stream(text);
  try {
    YAML::Parser parser(stream);
    // Bounded, because yaml-cpp reports empty documents without end on a stray comma.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == 2) builder.at({}).fail("the file must hold one YAML document");
    }
  } catch (const YAML::Exception& error) {
    builder.at(error.mark).fail(replace_stray_bytes(explain(error, text)));
  }
  return builder.take();
}

Yaml Yaml::read(const std::filesystem::path& file) { return parse(read_file(file), file.string()); }

std::string read_file(const std::filesystem::path& file, std::size_t most_mebibytes) {
  const std::size_t max_file_bytes = most_mebibytes << 20;
  std::ifstream stream(file, std::ios::binary);
  std::string text;
  for (std::string block(1 << 16, '\0'); stream && text.size() <= max_file_bytes;) {
    stream.read(block.data(), static_cast<std::streamsize>(block.size()));
    text.append(block, 0, static_cast<std::size_t>(stream.gcount()));
  }
  if (text.size() > max_file_bytes) {
    throw FileError(fmt::format("{}: the file is larger than {} MiB", file.string(), most_mebibytes));
  }
  if (!stream.eof()) {
    throw FileError(fmt::format("{}: cannot read it: {}", file.string(), std::generic_category().message(errno)));
  }
  return text;
}

}  // namespace base
