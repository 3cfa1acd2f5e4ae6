#include "policy/advice/sought_texts.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/advice/origins.h"
#include "policy/advice/outline.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

constexpr std::size_t most_texts = 12;
constexpr std::size_t longest_text = 200;

bool holds_text(const ColumnFacts& column) {
  return base::is_any_of(column.type->base_name, {"text", "character varying", "character", "name"}) ||
         column.type->base_name.ends_with("citext");
}

class TextSearch {
 public:
  explicit TextSearch(const Resolution& resolution) : origins_(resolution) {}

  void visit(const Node& operation) {
    const std::string_view kind = operation["kind"].text();
    const std::string_view name = operation["name"].last_name();
    const Node& left = operation["lexpr"];
    const Node& right = operation["rexpr"];
    if (name == "~~" || name == "~~*") note(left, name == "~~" ? "LIKE" : "ILIKE", right);
    if (name != "=") return;
    if (kind == "AEXPR_OP" || kind == "AEXPR_NOT_DISTINCT") {
      note(left, "=", right);
      note(right, "=", left);
    }
    for (const Node& item : kind == "AEXPR_OP_ANY" ? right["elements"] : right["items"]) note(left, "=", item);
  }

  void note(const Node& subject, std::string_view comparison, const Node& value) {
    const Node& literal = without_casts(value)["sval"];
    if (!literal || literal.string().size() > longest_text || found_.size() == most_texts) return;
    const Node& column = under_respelling(subject);
    const bool is_respelled = &column != &subject;
    const Origin origin = origins_.of(column);
    if (!origin || !holds_text(*origin.column) || origin.is_masked()) return;
    if (comparison == "=" && !is_respelled && !values_of(*origin.view, *origin.column).empty()) return;

    // A cast to text changes how citext compares.
    const auto cast_as = [](const Node& written) { return written.is("TypeCast") ? "::text" : ""; };
    std::string tested = quote_identifier(origin.column->name) + cast_as(column);
    if (is_respelled) tested = fmt::format("{}({})", subject["funcname"].last_name(), tested);
    std::string text(literal.string());
    std::string condition = fmt::format("{} {} {}{}", tested, comparison, quote_literal(text), cast_as(value));
    if (comparison != "=") std::erase(text, '%');
    base::add_once(found_, {origin.view, origin.column->name, std::move(condition), std::move(text)});
  }

  std::vector<SoughtText> take() { return std::move(found_); }

 private:
  Origins origins_;
  std::vector<SoughtText> found_;
};

}  // namespace

std::vector<SoughtText> sought_texts(const Resolution& resolution) {
  const Outline outline(resolution);
  TextSearch search(resolution);
  for (const Node* operation : outline.operations) search.visit(*operation);
  for (const Node* choice : outline.switches) {
    for (const Node& when : (*choice)["args"]) search.note((*choice)["arg"], "=", when["expr"]);
  }
  return search.take();
}

}  // namespace policy
