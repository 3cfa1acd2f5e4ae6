#include "policy/parse/parse_tree.h"

#include <fmt/core.h>
#include <pg_query.h>
#include <rapidjson/reader.h>

#include <charconv>
#include <cstdlib>
#include <span>

#include "base/os/deep_stack.h"
#include "base/text.h"
#include "policy/parse/syntax_error.h"
#include "policy/parse/tree_growth.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

// Bounds every recursive walk. A chain such as a + b + c takes two levels for each term.
constexpr std::size_t max_depth = 1000;

// libpg_query recurses about 64 bytes deep for each byte of SQL, so only long statements need the deep stack.
constexpr std::size_t longest_on_own_stack = 4096;

void run_parser(const std::string& sql, const std::function<void()>& work) {
  if (sql.size() <= longest_on_own_stack) return work();
  static_assert(os::deep_stack_bytes >= 256 * longest_parsable_sql);
  os::run_on_deep_stack(work);
}

// Where a field can hold one type of node only, the JSON leaves the type's name out.
std::string_view implied_kind(std::string_view key) {
  if (base::is_any_of(key, {"ival", "fval", "sval", "boolval", "bsval"})) return "Value";
  if (base::is_any_of(key, {"alias", "join_using_alias"})) return "Alias";
  if (base::is_any_of(key, {"larg", "rarg"})) return "SelectStmt";
  if (key == "typeName") return "TypeName";
  if (key == "over") return "WindowDef";
  if (key == "withClause") return "WithClause";
  if (key == "intoClause") return "IntoClause";
  if (key == "collClause") return "CollateClause";
  if (key == "search_clause") return "CTESearchClause";
  if (key == "cycle_clause") return "CTECycleClause";
  if (base::is_any_of(key, {"constructor", "context_item", "output", "format", "returning", "on_empty", "on_error",
                            "arg", "expr", "val", "value", "pathspec"})) {
    return "JsonClause";
  }
  return "Unknown";
}

}  // namespace

// Receives the JSON's events, and folds each {"Type": {fields}} into one node.
class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
 public:
  explicit TreeBuilder(std::pmr::memory_resource& memory) : allocator_(&memory) {}

  const Node& root() const { return pending_.front(); }
  std::size_t node_count() const { return node_count_; }

  bool Null() { return true; }
  bool Bool(bool value) {
    if (value) add();
    return true;
  }
  bool String(const char* text, rapidjson::SizeType length, bool) {
    Node& node = add();
    node.is_scalar_ = true;
    set_word(node, {text, length});
    return true;
  }
  bool Key(const char* text, rapidjson::SizeType length, bool) {
    key_ = {text, length};
    return true;
  }

  bool StartArray() { return StartObject(); }
  bool StartObject() {
    open_.push_back(pending_.size());
    add();
    return open_.size() <= max_depth;
  }

  bool EndArray(rapidjson::SizeType) {
    const std::span children = std::span(pending_).subspan(open_.back() + 1);
    Node* kept = allocator_.allocate(children.size());
    std::uninitialized_copy(children.begin(), children.end(), kept);
    return close(kept, children.size());
  }

  bool EndObject(rapidjson::SizeType fields) {
    Node& node = pending_[open_.back()];
    const Node last = pending_.back();
    if (fields == 1 && last.id_ != node.id_ && last.key()[0] <= 'Z') {
      set_word(node, last.key());
      return close(last.children_, last.size_);
    }
    if (fields > 0 || !node.key().empty()) set_word(node, implied_kind(node.key()));
    return EndArray(fields);
  }

 private:
  static void set_word(Node& node, std::string_view word) {
    node.word_ = word.data();
    node.word_size_ = static_cast<std::uint32_t>(word.size());
  }

  Node& add() {
    Node& node = pending_.emplace_back();
    node.key_ = key_.data();
    node.key_size_ = static_cast<std::uint16_t>(std::exchange(key_, "").size());
    node.id_ = node_count_++;
    return node;
  }

  bool close(const Node* children, std::size_t count) {
    pending_.resize(open_.back() + 1);
    pending_.back().children_ = children;
    pending_.back().size_ = static_cast<std::uint32_t>(count);
    open_.pop_back();
    key_ = "";
    return true;
  }

  std::pmr::polymorphic_allocator<Node> allocator_;
  std::vector<Node> pending_;      // The open nodes, each followed by the children that it has so far.
  std::vector<std::size_t> open_;  // Their places there.
  std::string_view key_ = "";
  std::uint32_t node_count_ = 1;
};

int Node::number() const {
  const std::string_view digits = text();
  int value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

const Node& Node::at(std::size_t index) const {
  static constexpr Node absent;
  return index < size_ ? children_[index] : absent;
}

ParseTree::ParseTree(std::string sql, std::size_t max_bytes) : sql_(std::move(sql)), json_(nullptr, std::free) {
  if (sql_.size() > max_bytes) {
    throw Error(Code::input_too_large, fmt::format("The SQL has {} bytes; the limit is {}.", sql_.size(), max_bytes),
                "Send a shorter statement. A join or a range can replace a long list of values.");
  }
  // Both the parser and libpq would stop at a NUL, and run less than was sent.
  if (base::contains(sql_, '\0') || !base::is_utf8(sql_)) {
    throw Error(Code::syntax_error, "The SQL holds a NUL character or bytes that are not UTF-8.", "Remove them.");
  }
  refuse_growing_trees(sql_);
  PgQueryParseResult parsed{};
  run_parser(sql_, [&] { parsed = pg_query_parse(sql_.c_str()); });
  json_.reset(std::exchange(parsed.parse_tree, nullptr));
  const bool failed = parsed.error != nullptr;
  const std::string problem = failed ? parsed.error->message : "";
  const int cursor = failed ? parsed.error->cursorpos : 0;
  pg_query_free_parse_result(parsed);
  if (failed) throw syntax_error(sql_, problem, static_cast<std::size_t>(std::max(cursor, 0)));

  TreeBuilder builder(nodes_);
  rapidjson::InsituStringStream stream(json_.get());
  constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, builder);
  if (result.Code() == rapidjson::kParseErrorTermination) throw nested_too_deeply();
  if (result.IsError()) throw Error(Code::syntax_error, "The statement's parse tree could not be read.");
  root_ = builder.root();
  node_count_ = builder.node_count();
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
  return base::count_characters(std::string_view(sql_).substr(0, static_cast<std::size_t>(location))) + 1;
}

}  // namespace policy
