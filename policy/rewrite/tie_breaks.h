// Hidden rows can decide in which order tied rows come. More sort keys, over what is shown, leave no trace of that.
//
// One cause is a B-tree that is read backward. It merges equal entries into lists and still gives each list forward, so
// the caller's tied rows come in runs, whose number tells how many hidden rows have the same value.
#pragma once

#include <string>
#include <vector>

#include "policy/rewrite/pushdown.h"

namespace policy {

// For the order that a barrier takes over, and for a flat statement.
bool may_scan_backward(const Restriction& restriction, const Protection& protection);
bool may_scan_backward(const Original& flat);

// Whether more keys at the end of its ORDER BY settle every tie, and change nothing else.
bool can_take_tie_breaks(const Original& flat);
// Else an output's error would tell which row the scan met first.
void compute_outputs_after_sort(const Original& flat, Edits& edits);

// Rows that tie on these are alike in all of `columns`, which gains any key that it takes. `owner` is SQL.
std::vector<std::string> tie_breaks_for(const Source& source, const std::string& owner,
                                        std::vector<const Column*>& columns);

}  // namespace policy
