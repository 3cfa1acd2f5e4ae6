// Works out which rows a statement repeats.
//
// Each source's row gets an identity, and a row of a join is one identity from each source: its grain. Keys, join
// conditions and GROUP BY say which attributes settle which. An aggregate sees a row twice exactly when that row's
// identity and the group do not settle the whole grain.
//
// The parts are in row_model_sources.cpp, row_model_ctes.cpp, row_model_values.cpp and fan_outs.cpp.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>

#include "base/error.h"
#include "policy/advice/dependencies.h"
#include "policy/validate/resolution.h"

namespace policy {

class RowModel {
 public:
  RowModel(const Resolution& resolution, Effort& effort, std::vector<base::Warning>& warnings)
      : resolution_(resolution), effort_(effort), dependencies_(effort), warnings_(warnings) {}

  void find_fan_outs() { relation(resolution_.root()); }
  std::vector<std::size_t> proven_key();

 private:
  struct Facts {
    Attributes owners;    // The identities of the rows that this is a value of.
    Attributes presence;  // For each outer join that can make it null, the attribute that says it did not.
    bool is_in_a_condition = false;
    std::string label;
    std::string repeated_by;  // Set when one arm of a UNION ALL has repeated it.

    std::size_t bytes() const {
      return 2 * sizeof(Facts) + (owners.size() + presence.size()) * sizeof(Attribute) + label.size() +
             repeated_by.size();
    }
  };

  // What one row of a source is.
  struct Identity {
    enum class Kind { keyed, unkeyed, list };

    Kind kind;
    std::string label;
    Attributes columns;
    std::vector<Attributes> references;  // The columns of each declared join.
    Attributes names;  // Columns by which people pick one row, though the catalog cannot call them a second key.
    bool is_grouped = false;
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
    std::vector<const Node*> windows;
    std::map<std::string, Attribute> expressions;
    std::unordered_map<const Node*, Attribute> leaves;
    std::unordered_map<std::string_view, Attributes> whole_rows;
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
  Attribute subquery(const Node& select, Level& level);
  Attribute window(const Node& call, Level& level);
  Attributes partition_of(const Node& window, Level& level);
  Attributes owners_of(const Attributes& values) const;
  std::string label_of(const Attributes& identities) const;

  // Verdicts
  void check(const Node& call, Level& level, const Attributes& group_keys);
  bool repeats_evenly(const Attributes& owners, Attributes group_keys, const Level& level);
  std::string repeater(const Attributes& owners, Attributes given, const Attributes& grain, Attribute first);
  bool may_match_once(Attribute identity, const Dependencies::Known& known) const;

  const Resolution& resolution_;
  Effort& effort_;
  Dependencies dependencies_;
  std::deque<Facts> facts_;
  std::unordered_map<Attribute, Identity> identities_;
  std::unordered_map<const Column*, Attribute> columns_;
  std::vector<std::pair<Attribute, Attribute>> orderings_;  // From conditions: the first is below the second.
  std::vector<Level*> levels_;
  std::unordered_map<const Query*, CteModel> ctes_;
  std::vector<base::Warning>& warnings_;
  bool has_assumed_ = false;  // That a function gives one row, or that a rank has no ties.
};

}  // namespace policy
