#include "policy/parse_tree.h"

#include <fmt/core.h>
#include <pg_query.h>
#include <rapidjson/reader.h>

#include <charconv>
#include <cstdlib>

#include "policy/deep_stack.h"
#include "policy/syntax_error.h"
#include "policy/text.h"

namespace policy {
namespace {

// Bounds every recursive walk. A chain such as a + b + c takes two levels for each term.
constexpr std::size_t max_depth = 1000;

// libpg_query recurses about 64 bytes deep for each byte of SQL, so only long statements need the deep stack.
constexpr std::size_t longest_on_own_stack = 4096;

void run_parser(const std::string& sql, const std::function<void()>& work) {
  if (sql.size() <= longest_on_own_stack) return work();
  run_on_deep_stack(work);
}

// Where a field can hold one type of node only, the JSON leaves the type's name out.
std::string_view implied_kind(std::string_view key) {
  if (is_any_of(key, {"ival", "fval", "sval", "boolval", "bsval"})) return "Value";
  if (is_any_of(key, {"alias", "join_using_alias"})) return "Alias";
  if (is_any_of(key, {"larg", "rarg"})) return "SelectStmt";
  if (key == "typeName") return "TypeName";
  if (key == "over") return "WindowDef";
  if (key == "withClause") return "WithClause";
  if (key == "intoClause") return "IntoClause";
  if (key == "collClause") return "CollateClause";
  if (key == "search_clause") return "CTESearchClause";
  if (key == "cycle_clause") return "CTECycleClause";
  if (is_any_of(key, {"constructor", "context_item", "output", "format", "returning", "on_empty", "on_error", "arg",
                      "expr", "val", "value", "pathspec"})) {
    return "JsonClause";
  }
  return "Unknown";
}

}  // namespace

// Receives the JSON's events, and folds each {"Type": {fields}} into one node.
class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
 public:
  explicit TreeBuilder(Node& root) : root_(root) {}

  bool Null() { return true; }
  bool Bool(bool value) {
    if (value) add();
    return true;
  }
  bool String(const char* text, rapidjson::SizeType length, bool) {
    add().text_ = {text, length};
    return true;
  }
  bool Key(const char* text, rapidjson::SizeType length, bool) {
    key_ = {text, length};
    return true;
  }
  bool StartArray() { return StartObject(); }
  bool EndArray(rapidjson::SizeType) {
    open_.pop_back();
    key_ = {};
    return true;
  }

  bool StartObject() {
    open_.push_back(open_.empty() ? &root_ : &add());
    return open_.size() <= max_depth;
  }

  bool EndObject(rapidjson::SizeType fields) {
    Node& node = *open_.back();
    if (const std::string_view first = node.at(0).key_; fields == 1 && !first.empty() && first[0] <= 'Z') {
      std::vector<Node> wrapped = std::move(node.children_[0].children_);
      node.children_ = std::move(wrapped);
      node.kind_ = first;
    } else if (fields > 0 || !node.key_.empty()) {
      node.kind_ = implied_kind(node.key_);
    }
    return EndArray(fields);
  }

 private:
  Node& add() {
    Node& node = open_.back()->children_.emplace_back();
    node.key_ = std::exchange(key_, {});
    node.present_ = true;
    return node;
  }

  Node& root_;
  std::vector<Node*> open_;
  std::string_view key_;
};

int Node::number() const {
  int value = 0;
  std::from_chars(text_.data(), text_.data() + text_.size(), value);
  return value;
}

const Node& Node::at(std::size_t index) const {
  static const Node absent;
  return index < children_.size() ? children_[index] : absent;
}

const Node& Node::operator[](std::string_view key) const {
  return at(static_cast<std::size_t>(std::ranges::find(children_, key, &Node::key_) - children_.begin()));
}

ParseTree::ParseTree(std::string sql, std::size_t max_bytes) : sql_(std::move(sql)), json_(nullptr, std::free) {
  if (sql_.size() > max_bytes) {
    throw Error(Code::input_too_large, fmt::format("The SQL has {} bytes; the limit is {}.", sql_.size(), max_bytes),
                "Send a shorter statement. A join or a range can replace a long list of values.");
  }
  // Both the parser and libpq would stop at a NUL, and run less than was sent.
  if (contains(sql_, '\0') || !is_utf8(sql_)) {
    throw Error(Code::syntax_error, "The SQL holds a NUL character or bytes that are not UTF-8.", "Remove them.");
  }
  PgQueryParseResult parsed{};
  run_parser(sql_, [&] { parsed = pg_query_parse(sql_.c_str()); });
  json_.reset(std::exchange(parsed.parse_tree, nullptr));
  const bool failed = parsed.error != nullptr;
  const std::string problem = failed ? parsed.error->message : "";
  const int cursor = failed ? parsed.error->cursorpos : 0;
  pg_query_free_parse_result(parsed);
  if (failed) throw syntax_error(sql_, problem, static_cast<std::size_t>(std::max(cursor, 0)));

  TreeBuilder builder(root_);
  rapidjson::InsituStringStream stream(json_.get());
  constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, builder);
  if (result.Code() == rapidjson::kParseErrorTermination) throw nested_too_deeply();
  if (result.IsError()) throw Error(Code::syntax_error, "The statement's parse tree could not be read.");
}

std::string ParseTree::fingerprint() const {
  std::string fingerprint;
  run_parser(sql_, [&] {
    const PgQueryFingerprintResult result = pg_query_fingerprint(sql_.c_str());
    if (result.error == nullptr) fingerprint = result.fingerprint_str;
    pg_query_free_fingerprint_result(result);
  });
  return fingerprint;
}

std::size_t ParseTree::position(int location) const {
  if (location < 0) return 0;
  return count_characters(std::string_view(sql_).substr(0, static_cast<std::size_t>(location))) + 1;
}

}  // namespace policy
