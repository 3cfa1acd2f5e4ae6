// Any text is refused with a well-formed error, or edited into the same statement with every name pinned.
// The advice must survive whatever the validator accepts, though PostgreSQL would reject much of it.

#include "base/text.h"
#include "policy/advice/advice.h"
#include "policy/builtins/allowlists.h"
#include "policy/load/catalog_file.h"
#include "policy/rewrite/checked_select.h"
#include "tests/fuzz/target.h"
#include "tests/generator/statement_generator.h"

namespace fuzz {
namespace {

using policy::Node;

constexpr std::size_t max_sql_bytes = 65536;

const policy::Catalog& catalog() {
  static const policy::Catalog loaded = policy::load_catalog(base::Yaml::parse(R"(
version: 1
allow: {functions: [public.similarity], types: [public.money2], operators: ["public.%%"]}
views:
  - {name: agent.customers, key: [id]}
  - name: agent.orders
    key: [id]
    columns: {status: {values: [OPEN, SHIPPED]}}
    joins: [{columns: [customer_id], references: customers}]
  - {name: agent.items, key: [a], joins: [{columns: [order_id], references: orders}]}
  - {name: '"Odd ""One"" é".words'}
  - {name: agent.words, key: [a], joins: [{columns: [a], references: items}]}
  - name: agent.notes
    key: [position]
    columns: {name: {values: [x, y]}}
    joins: [{columns: [a], references: items}])",
                                                                               "catalog.yaml"));
  return loaded;
}

// As a database would describe those views. `items`, `words` and `notes` are the statement generator's.
policy::DatabaseFacts make_facts() {
  const policy::Shape pair = policy::Shape::row({{"a"}, {"b"}});
  const auto column = [](const char* name, const policy::DataType& type, bool is_readable = true) {
    return policy::ColumnFacts{name, type.name, std::make_shared<const policy::DataType>(type), "", is_readable};
  };
  const auto of = [&](const char* name, const char* type) { return column(name, {type, type}); };
  const policy::DataType citext{
      .name = "citext", .own_types = {{"extensions", "citext"}}, .extensions = {{"citext", "extensions", true}}};
  const std::vector<std::vector<policy::ColumnFacts>> columns{
      {of("id", "bigint"), of("name", "text"), column("zq_hidden", {}, false)},
      {of("id", "bigint"), of("customer_id", "bigint"), of("status", "text"), of("total", "numeric")},
      {of("a", "integer"), column("one", {.shape = pair}), column("many", {.shape = pair.array()}), of("order_id", "")},
      {column("mood", {.enum_values = {"good", "bad"}, .own_types = {{"agent", "mood"}}})},
      {of("a", "integer"), column("b", citext)},
      {of("position", "integer"), of("a", "integer"), of("name", "text"), of("text", "text"), of("date", "date")}};
  policy::DatabaseFacts known;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    known.views[&catalog().views[i]] =
        std::make_shared<policy::ViewFacts>(policy::ViewFacts{.exists = true, .columns = columns[i]});
    known.protections[&catalog().views[i]] = {};
  }
  known.outside =
      std::make_shared<policy::OutsideFacts>(policy::OutsideFacts{.functions = {{"max", {"extensions", "citext"}}},
                                                                  .operators = {{"=", {"extensions", "citext"}}},
                                                                  .allowed_functions = {{{"public", "similarity"}}},
                                                                  .allowed_types = {{{"public", "money2"}}}});
  const base::WordList callables("current_setting date name pg_column_size pg_typeof record_out regclass text ts_stat");
  auto names = std::make_shared<std::unordered_set<std::string>>();
  for (const std::string_view name : callables) names->emplace(name);
  known.builtin_callables = std::move(names);
  return known;
}

struct Accepted {
  explicit Accepted(const std::string& sql, std::size_t max_bytes = max_sql_bytes)
      : statement(std::make_shared<policy::ParseTree>(sql, max_bytes), catalog()),
        checked(statement, catalog(), known,
                std::vector(2, policy::Parameter{.type = policy::find_parameter_type("bigint")})) {}

  static inline const policy::DatabaseFacts known = make_facts();
  policy::Statement statement;
  policy::CheckedSelect checked;
};

// Whether an edit may have written a schema in this field.
bool takes_a_schema(const Node& field) { return base::is_any_of(field.key(), {"funcname", "names"}); }
bool is_an_offset(const Node& field) { return field.key().ends_with("location"); }

// The tree as text, without what the edits are meant to change.
void print_meaning(const Node& node, std::string& text) {
  if (is_an_offset(node) || node.key() == "schemaname") return;
  text.append("(").append(node.key()).append(" ").append(node.kind()).append(" ").append(node.text());
  if (takes_a_schema(node)) {
    text += node.last_name();
  } else {
    for (const Node& child : node) print_meaning(child, text);
  }
  text += ')';
}

std::string meaning_of(const Node& select) {
  std::string text;
  for (const Node& field : select) print_meaning(field, text);
  return text;
}

// Looks at the tree alone, apart from the validator's own lists of what it met.
void check_names_are_pinned(const Node& node, const policy::Statement& statement) {
  const std::string& sql = statement.tree->sql();
  if (node.is("RangeVar") && !statement.cte_of.contains(&node)) {
    const policy::Name name{std::string(node["schemaname"].text()), std::string(node["relname"].text())};
    require(!name.schema.empty() && catalog().views.named(name).size() == 1, "a relation is a listed view", sql);
  } else if (node.is("FuncCall")) {
    const policy::Name name = policy::name_in(node["funcname"]);
    require(policy::allowed_function(name, catalog()).has_value(), "a function is allowed", sql);
    require(!name.schema.empty() || name.name == "max" || policy::is_parallel_unnest(node), "a function has its schema",
            sql);
  } else if (node.is("TypeName")) {
    require(node["names"].size() == 2, "a type has its schema", sql);
  }
  require(node.is("SelectStmt") || !node.kind().ends_with("Stmt"), "nothing but SELECT is inside", sql);
  require(!node["intoClause"] && !node["lockingClause"], "nothing is created or locked", sql);
  for (const Node& child : node) check_names_are_pinned(child, statement);
}

void collect_positions(const Node& node, const policy::ParseTree& tree, std::vector<std::size_t>& positions) {
  if (node["location"]) positions.push_back(tree.position(node.location()));
  for (const Node& child : node) collect_positions(child, tree, positions);
}

// PostgreSQL reports errors at the positions of nodes.
void check_positions(const Accepted& original, const Accepted& edited) {
  std::vector<std::size_t> expected;
  std::vector<std::size_t> mapped;
  collect_positions(*original.statement.select, *original.statement.tree, expected);
  collect_positions(*edited.statement.select, *edited.statement.tree, mapped);
  for (std::size_t& position : mapped) position = original.checked.original_position(position);
  require(mapped == expected, "each position maps back to the caller's text", original.checked.sql());
}

void check_edits(const Accepted& original) {
  const std::string& sql = original.checked.sql();
  const std::string meaning = meaning_of(*original.statement.select);
  const Accepted edited(sql, policy::longest_parsable_sql);
  require(meaning_of(*edited.statement.select) == meaning, "the edits keep the statement's meaning", sql);
  require(edited.statement.views() == original.statement.views(), "the edits keep the views", sql);
  require(edited.checked.sql() == sql, "one round of edits is enough", sql);
  check_names_are_pinned(*edited.statement.select, edited.statement);
  check_positions(original, edited);

  try {
    const policy::ParseTree capped("SELECT * FROM (" + sql + "\n) q LIMIT 1", policy::longest_parsable_sql);
    const Node& outer = capped.statements().at(0)["stmt"];
    require(outer["limitCount"] && meaning_of(outer["fromClause"].at(0)["subquery"]) == meaning,
            "the statement stays inside its row cap", sql);
  } catch (const base::Error& error) {
    require(error.code == base::Code::input_too_large, "the capped statement parses", sql);
  }
}

void check_words(const std::string& words, const std::string& sql) {
  require(!words.empty() && base::is_utf8(words), "a message is UTF-8 text", words);
  // Quotes, case and escapes give a caller many ways to write the name.
  const bool may_be_callers = base::ascii_lower(sql).find("zq_hidden") != sql.npos || base::contains(sql, '&');
  require(may_be_callers || words.find("zq_hidden") == words.npos, "a column without a grant is never named", words);
}

}  // namespace

void check(const std::string& input) {
  std::optional<Accepted> accepted;
  try {
    accepted.emplace(input);
  } catch (const base::Error& error) {
    check_words(error.message + error.hint, input);
    return require(error.position <= base::count_characters(input) + 1, "an error's position is in the text");
  }
  for (const base::Warning& warning : policy::advise(accepted->checked.bound())) {
    check_words(warning.message, input);
  }
  check_edits(*accepted);
}

}  // namespace fuzz

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

// libpg_query gives no coverage to steer by, so often a whole generated statement is put in.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  if (seed % 8 != 0) return LLVMFuzzerMutate(data, size, max_size);
  return test::StatementGenerator(seed).next().copy(reinterpret_cast<char*>(data), max_size);
}
