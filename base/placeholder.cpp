#include "base/placeholder.h"

#include "base/text.h"

namespace base {

bool is_placeholder(std::string_view value) {
  const std::string text = trimmed(value);
  return (text.starts_with("${") && text.ends_with('}')) || (text.starts_with('<') && text.ends_with('>'));
}

std::string unfilled(std::string_view variable) {
  return std::string(variable) + " holds a placeholder, ${…} or <…>, that was never filled in";
}

}  // namespace base
