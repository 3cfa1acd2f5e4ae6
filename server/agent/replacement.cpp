#include "server/agent/replacement.h"

#include <algorithm>
#include <set>

#include "policy/parse/expressions.h"
#include "server/agent/caveats.h"
#include "server/service/results.h"

namespace agent {
namespace {

using Names = std::set<std::string, std::less<>>;

// What a query with rows is about.
struct Subject {
  Names results;    // The names of its columns.
  Names selected;   // The columns from which its outermost SELECT computes them.
  Names mentioned;  // The columns anywhere in it.
  Names relations;
};

Names columns_under(const policy::Node& root) {
  Names names;
  policy::for_each_node(root, [&](const policy::Node& node) {
    if (node.is("ColumnRef") && !policy::ends_in_star(node)) names.emplace(node["fields"].last_name());
  });
  return names;
}

Subject subject_of(const Outcome& query) {
  if (query.reply.rows() == nullptr) return {};
  const policy::ParseTree tree(query.sql, query.sql.size());
  const policy::Node& select = tree.statements().at(0)["stmt"];
  Subject subject{.selected = columns_under(select["targetList"]), .mentioned = columns_under(select)};
  for (const database::ResultColumn& column : query.reply.rows()->columns()) subject.results.insert(column.name);
  policy::for_each_node(select, [&](const policy::Node& node) {
    if (node.is("RangeVar")) subject.relations.emplace(node["relname"].text());
  });
  return subject;
}

bool covers(const Subject& later, const Subject& earlier) {
  return std::ranges::includes(later.results, earlier.results) &&
         std::ranges::includes(later.mentioned, earlier.selected) &&
         std::ranges::any_of(later.relations,
                             [&](const std::string& name) { return earlier.relations.contains(name); });
}

// Each number's significant digits, so that 123450 cents and "1,234.50" are the same.
Names numbers_in(std::string_view text) {
  Names numbers;
  constexpr std::string_view digits = "0123456789";
  for (std::size_t at = 0; (at = text.find_first_of(digits, at)) != std::string::npos;) {
    const std::size_t end = std::min(text.find_first_not_of("0123456789.,'", at), text.size());
    std::string number(text.substr(at, end - at));
    std::erase_if(number, [&](char c) { return digits.find(c) == std::string::npos; });
    number.erase(0, number.find_first_not_of('0'));
    numbers.insert(number.substr(0, number.find_last_not_of('0') + 1));
    at = end;
  }
  return numbers;
}

Names numbers_in(const database::Rows& rows) {
  Names numbers;
  for (const service::Cells& row : service::cells_of(rows)) {
    for (const std::optional<std::string>& cell : row) numbers.merge(numbers_in(cell.value_or("")));
  }
  return numbers;
}

bool still_quotes(std::string_view words, const Outcome& earlier, const Outcome& later) {
  const Names old_numbers = numbers_in(*earlier.reply.rows());
  const Names new_numbers = numbers_in(*later.reply.rows());
  return std::ranges::any_of(numbers_in(words), [&](const std::string& number) {
    return old_numbers.contains(number) && !new_numbers.contains(number);
  });
}

}  // namespace

void mark_replaced(std::vector<Outcome>& queries, std::string_view words) {
  if (queries.size() < 2) return;
  std::vector<Subject> subjects(queries.size());
  std::ranges::transform(queries, subjects.begin(), subject_of);
  for (std::size_t i = 0; i < queries.size(); ++i) {
    Outcome& earlier = queries[i];
    if (caveats_of(earlier).empty()) continue;
    for (std::size_t j = i + 1; j < queries.size() && !earlier.is_replaced; ++j) {
      const Outcome& later = queries[j];
      earlier.is_replaced = later.step > earlier.step && later.database == earlier.database &&
                            covers(subjects[j], subjects[i]) && !still_quotes(words, earlier, later);
    }
  }
}

}  // namespace agent
