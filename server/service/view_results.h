// The results of list_views and describe_view, as compact JSON within the response limit.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/validate/facts.h"

namespace service {

constexpr std::size_t views_per_page = 100;

// Where a page starts; nothing for a cursor that we cannot have given.
std::optional<std::size_t> read_cursor(std::string_view cursor, const policy::Catalog& catalog);

std::string list_views(const policy::Catalog& catalog, std::string_view search, std::string_view cursor);

// By its name as in SQL or, failing that, as it is stored. Throws RELATION_NOT_ALLOWED.
const policy::View& view_named(const policy::Catalog& catalog, std::string_view name);

std::string describe_view(const policy::Catalog& catalog, const policy::View& view, const policy::ViewFacts& facts);

}  // namespace service
