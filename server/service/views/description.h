// The result of describe_view, as compact JSON within the response limit.
#pragma once

#include <string>
#include <string_view>

#include "server/service/views/shown_view.h"

namespace service {

// By its name as in SQL or, failing that, as it is stored. Throws RELATION_NOT_ALLOWED.
const policy::View& view_named(const policy::Catalog& catalog, std::string_view name);

// `shown` must have its facts.
std::string describe_view(const ShownView& shown);

}  // namespace service
