// Works out an entry's Protection.
#pragma once

#include <functional>
#include <string>

#include "policy/schema/facts.h"

namespace policy {

struct TenantFacts;

// The facts beyond an entry's own that its protection depends on. They are asked for only where they matter.
struct Surroundings {
  const Catalog& catalog;
  std::function<const ViewFacts&(const View&)> facts_of;
  // Of an entry's relation, without its rules.
  std::function<const ViewFacts&(const View&)> relation_of;
  std::function<const TenantFacts&()> tenant_facts;
  std::function<const std::string&(const std::string&)> setting;  // As the role's sessions have it; empty if unset.
};

Protection protection_of(const View& view, const ViewFacts& facts, const Surroundings& surroundings);

}  // namespace policy
