#pragma once

#include <string>

namespace policy {

// Two kinds of production write a part of the text more than once in the tree, and no SELECT needs either:
// - UPDATE's SET (a, b, …) = value repeats the value for each column, and the value can hold another UPDATE.
// - A function's signature or RETURNS TABLE, in DDL, repeats its types once.
// Throws STATEMENT_BLOCKED for the first, and for any long statement that cannot be a SELECT, by the tokens alone.
void refuse_growing_trees(const std::string& sql);

}  // namespace policy
