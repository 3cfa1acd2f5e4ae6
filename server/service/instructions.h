#pragma once

#include <string>
#include <vector>

#include "policy/catalog/catalog.h"

namespace service {

// What the catalogs say of their databases; empty if nothing.
std::string description_of(const std::vector<const policy::Catalog*>& catalogs);

// A sentence, after a space, on the functions and operators under `allow`; empty if there are none.
std::string further_functions(const std::vector<const policy::Catalog*>& catalogs);

// What a model is told before its first call.
std::string instructions_for(const std::vector<const policy::Catalog*>& catalogs, bool with_actions = false);

}  // namespace service
