#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/cli/commands.h"

namespace cli {

// Names on stderr each of the `given` flags that this command line makes no use of. It is no error, since scripts pass
// one set of flags to several commands.
void warn_of_unused_flags(std::string_view command, const std::vector<std::string>& given, const Options& options);

}  // namespace cli
