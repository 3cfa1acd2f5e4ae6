// Ranks views by how well they answer some words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/service/views/shown_view.h"

namespace service {

struct Hit {
  const ShownView* view;
  std::vector<std::string> matches;  // Columns, and values as in "status = 'OPEN'". The best few, best first.
};

struct Found {
  std::vector<Hit> hits;  // The views that have every word, best first.
  std::string hint;       // If there are none, what comes near.
};

enum class Reach { names_of_columns, all };

// The distinct words to look for. Throws INVALID_ARGUMENT for too many.
std::vector<std::string> search_terms(std::string_view search);

Found search_views(const std::vector<ShownView>& views, const std::vector<std::string>& terms, Reach reach);

}  // namespace service
