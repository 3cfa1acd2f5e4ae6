#include "base/text.h"

#include <fmt/format.h>

#include <numeric>

namespace base {

std::string abbreviate(std::string_view utf8, std::size_t count) {
  const std::string_view kept = first_characters(utf8, count);
  return std::string(kept) + (kept.size() < utf8.size() ? "…" : "");
}

std::string hex(std::span<const unsigned char> bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

std::string trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const std::size_t first = text.find_first_not_of(space);
  return first == std::string::npos ? "" : std::string(text.substr(first, text.find_last_not_of(space) - first + 1));
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> current(b.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    current[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      current[j] = std::min({previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        current[j] = std::min(current[j], older[j - 2] + 1);
      }
    }
    older.swap(previous);
    previous.swap(current);
  }
  return previous.back();
}

std::string nearest(std::string_view typed, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_compared = 128;
  const std::string wanted = ascii_lower(typed.substr(0, longest_compared));
  const std::size_t tolerance = std::max<std::size_t>(1, (wanted.size() + 1) / 3);
  std::string best;
  std::size_t best_distance = tolerance + 2;
  for (const std::string& candidate : candidates) {
    const std::string lower = ascii_lower(std::string_view(candidate).substr(0, longest_compared));
    std::size_t distance = edit_distance(wanted, lower);
    if (distance > tolerance) {
      // A part of a name, such as `total` for `total_cents`, ranks after every misspelling.
      const bool is_part = std::min(wanted.size(), lower.size()) >= 3 &&
                           (lower.find(wanted) != std::string::npos || wanted.find(lower) != std::string::npos);
      if (!is_part) continue;
      distance = tolerance + 1;
    }
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string join(const std::vector<std::string>& items, std::string_view separator, std::size_t most) {
  std::string joined;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) joined += separator;
    if (i == most) return joined + "…";
    joined += items[i];
  }
  return joined;
}

}  // namespace base
