// Which columns can be compared without failing, and of which the planner may know what they are compared with.
#pragma once

#include <string>

#include "policy/catalog/catalog.h"
#include "policy/schema/facts.h"

namespace policy {

// Within one family, a comparison needs no cast that could fail.
enum class Family { none, integer, numeric, floating, text, moment, boolean, enumeration, other };

Family family_of(const ColumnFacts& column);
std::string cast_to_type_of(const ColumnFacts& column);

// Whether no comparison of the two can fail, and equal values compare alike with any constant.
bool are_of_one_type(const ColumnFacts& a, const ColumnFacts& b);
// Whether every built-in condition on a value of its type is a comparison, which cannot fail.
bool has_only_comparisons(const ColumnFacts& column);
// A type that holds each value of the column and of those of one type with it, spelled for a cast. Empty for an enum,
// whose schema the role may not be allowed to name, and for a type that is never compared here.
std::string widest_type_of(const ColumnFacts& column);

// Whether the planner may see the constants. One in a list it sees, and carries over to no other column.
enum class Constants { shown, in_a_list, in_a_list_and_hidden, hidden };

// Keys tell little, and their statistics keep joins well planned. So the planner may see them, and what they are
// compared with.
bool is_key(const View& view, const ColumnFacts& column);
// A key that stands for a row and says nothing of it, as an e-mail address would.
bool is_id(const View& view, const ColumnFacts& column);
// Of any key but such a text, whose histogram could be spelled out.
bool has_public_statistics(const View& view, const ColumnFacts& column);
// Partitions are pruned by a constant. The few values of an enum or a boolean are public, and cannot be bisected.
Constants constants_for(const View& view, const ColumnFacts& column, const Protection& protection);

}  // namespace policy
