// The text of a draft's parts. Whatever a name holds, it stays on one line, so it is safe in a comment too.
#pragma once

#include "server/admin/init/entry.h"

namespace admin {

constexpr const char* offer_of_no_barrier =
    "barrier: false  # with it, if deleted rows are no secret: joins stay quick";

std::string yaml_scalar(const std::string& text);
std::string yaml_list(Names texts);

// An item of `joins`, from its dash on.
std::string join_as_yaml(const DraftJoin& join);

// The lines of an item of `views`, the first of which starts with its dash.
Names entry_as_yaml(const Entry& entry);

}  // namespace admin
