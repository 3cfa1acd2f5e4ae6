// Works out which rows a statement repeats.
//
// Each source's row gets an identity, and a row of a join is one identity from each source: its grain. Keys, join
// conditions and GROUP BY say which attributes settle which. An aggregate sees a row twice exactly when that row's
// identity and the group do not settle the whole grain.
//
// The model is in row_model*.cpp, and its verdicts on aggregates in fan_outs.cpp and mixed_units.cpp.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>

#include "policy/advice/dependencies.h"
#include "policy/advice/finders.h"

namespace policy {

// Of an aggregate's call.
bool ignores_repeats(const Node& call);
bool depends_on_unit(const Node& call);

class RowModel {
 public:
  RowModel(const BoundStatement& bound, Effort& effort, Warnings& warnings)
      : bound_(bound), effort_(effort), dependencies_(effort), warnings_(warnings) {}

  // A model serves for one of these.
  void check_aggregates() { relation(resolution_.root()); }
  std::vector<std::size_t> proven_key();
  // The LEFT and RIGHT joins in which a row that is kept can have several matches.
  std::vector<const FromItem*> outer_joins_to_many();

 private:
  enum class Aim { warnings, key, outer_joins };

  // What a sum or count has added up.
  struct Total {
    Attributes rows;  // None if the value is no total.
    Attributes grain;
    Attribute group = 0;
  };

  struct Unit {
    const Column* amount = nullptr;  // A view's column with a unit_column. Null if the value has no unit.
    Attribute attribute = 0;
  };

  struct Facts {
    Attributes owners;               // The identities of the rows that this is a value of.
    Attributes presence;             // For each outer join that can make it null, the attribute that says it did not.
    const Column* column = nullptr;  // What a message calls it.
    Total total;
    Unit unit;
    std::optional<Attribute> repeated_by;  // Set when one arm of a UNION ALL has repeated it.
    bool is_in_a_condition = false;
    bool is_a_unit = false;

    std::size_t bytes() const {
      return sizeof(Facts) * 3 / 2 +
             (owners.size() + presence.size() + total.rows.size() + total.grain.size()) * sizeof(Attribute);
    }
  };

  // What one row of a source is.
  struct Identity {
    enum class Kind { keyed, unkeyed, list };

    Kind kind;
    std::string label;
    Attributes columns;
    std::vector<Attributes> references;  // The columns of each declared join.
    Attributes names;  // Columns by which people pick one row, though the catalog does not call them a key.
    bool is_grouped = false;
    const View* view = nullptr;
    const Column* key = nullptr;  // If it is one column, which a message may name.
  };

  struct Relation {
    Attributes outputs;
    Attributes grain;
  };

  // One SELECT, while it is modelled.
  struct Level {
    const Query& query;
    Attribute first;  // Attributes below this are of outer queries, and so constant here.
    Attributes grain;
    Attributes group_keys;
    std::optional<Attribute> group;
    Attributes correlated;
    std::vector<const Node*> aggregates;
    std::unordered_map<const Node*, const Output*> outputs_of_aggregates;
    std::vector<const Node*> windows;
    std::map<std::string, Attribute> expressions;
    std::unordered_map<const Node*, Attribute> leaves;
    std::unordered_map<std::string_view, Attributes> whole_rows;
  };

  // One call, while it is checked.
  struct Aggregate {
    const Node& call;
    Level& level;
    const Attributes& group_keys;
    Facts measure;
    bool repeats_evenly = false;

    std::string_view name() const { return call["funcname"].last_name(); }
  };

  // All that modelling a CTE added, as it was before the query around it added more.
  struct CteModel {
    Attribute first;
    std::vector<Facts> facts;
    std::vector<std::pair<Attribute, Identity>> identities;
    std::vector<Dependencies::Rule> rules;
    std::vector<std::pair<Attribute, Attribute>> orderings;
    Relation rows;
  };

  // CTEs
  Relation cte(const Query& query);
  Relation copy_of(const CteModel& model);

  // Sources and joins
  Relation relation(const Query& query);
  Relation select(Level& level);
  Relation set_operation(Level& level);
  void group_keys(const Node& item, Level& level, Attributes& keys);
  void collapse(Level& level, Attribute identity, const Attributes& keys, Attributes& outputs);
  void from_item(const FromItem& item, Level& level);
  Relation source(const Source& source, Level& level);
  Relation view(const Source& source);
  void name_after(const Source& source, const Relation& rows);
  Relation opaque(Identity::Kind kind, std::string label, std::size_t width);
  void join(const FromItem& item, Level& level);
  std::vector<std::pair<Attribute, Attribute>> equalities(const Node& condition, Level& level);
  void note_null_tests(const Node& condition, Level& level);
  void equate(Attribute a, Attribute b);

  // Values
  Attribute add(Facts facts);
  Attribute add() { return add({}); }
  Attribute value(const Node& expression, Level& level);
  Attribute output(const Output& output, Level& level);
  Attribute item_value(const Node& item, Level& level);
  Attribute column(const Column& column, Level& level);
  void read(const Node& node, Level& level, Attributes& inputs, Attributes* measured, std::string& signature);
  std::optional<Attribute> leaf(const Node& node, Level& level);
  Attribute aggregate(const Node& call, Level& level);
  Attribute measure_of(const Node& call, Level& level);
  Attributes inputs_of(const Node& call, Level& level);
  Attribute subquery(const Node& select, Level& level);
  Attribute window(const Node& call, Level& level);
  Attributes partition_of(const Node& window, Level& level);
  Attributes owners_of(const Attributes& values) const;
  std::string label_of(const Attributes& identities) const;

  // Repeats
  void check(const Node& call, Level& level, const Attributes& group_keys);
  bool repeats_evenly(const Attributes& owners, Attributes group_keys, const Level& level);
  std::optional<Attribute> repeater(const Attributes& owners, Attributes given, const Attributes& grain,
                                    Attribute first);
  std::optional<Attribute> repeater(const Attributes& owners, const Aggregate& aggregate) {
    return repeater(owners, aggregate.group_keys, aggregate.level.grain, aggregate.level.first);
  }
  std::optional<Attribute> most_to_blame(const Attributes& grain, const Dependencies::Known& known,
                                         const Dependencies::Known& by_group) const;
  bool may_match_once(Attribute identity, const Dependencies::Known& known) const;

  // FAN_OUT
  void check_repeats(const Aggregate& aggregate);
  void check_count(const Aggregate& aggregate);
  std::optional<Attribute> counted_source(const Aggregate& aggregate);
  void check_distinct(const Aggregate& aggregate);
  void check_total(const Aggregate& aggregate);
  void warn_of_fan_out(const Aggregate& aggregate, const std::string& cause, const std::string& cure);
  std::string distinct_count_of(const Attributes& owners) const;
  std::string way_to_join_once(Attribute culprit) const;

  // MIXED_UNITS
  void note_units(const Source& source, const Relation& rows);
  Unit unit_of(const Node& expression, const Attributes& inputs, const Attributes& measured);
  bool is_free_of_units(const Node& expression) const;
  void check_units(const Aggregate& aggregate);

  const BoundStatement& bound_;
  const Resolution& resolution_ = bound_.resolution();
  Effort& effort_;
  Dependencies dependencies_;
  std::deque<Facts> facts_;
  std::unordered_map<Attribute, Identity> identities_;
  std::unordered_map<const Column*, Attribute> columns_;
  std::vector<std::pair<Attribute, Attribute>> orderings_;  // From conditions: the first is below the second.
  std::vector<Level*> levels_;
  std::unordered_map<const Query*, CteModel> ctes_;
  Warnings& warnings_;
  Aim aim_ = Aim::warnings;
  std::vector<const FromItem*> outer_joins_to_many_;
  bool has_assumed_ = false;  // That a function gives one row, or that a rank has no ties.
};

}  // namespace policy
