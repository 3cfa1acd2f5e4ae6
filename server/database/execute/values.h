// Turns PostgreSQL's text output, under the pinned settings, into JSON that loses nothing.
#pragma once

#include <string>
#include <string_view>

namespace database {

struct Encoding {
  enum class Scalar { text, boolean, integer, floating, moment, json };

  Scalar scalar = Scalar::text;
  int array_levels = 0;  // Above 1 for an array of a domain over an array.
  char delimiter = ',';
};

inline Encoding array_encoding(Encoding element) {
  return {element.scalar, element.array_levels + 1, element.delimiter};
}

void append_value(std::string& json, std::string_view text, Encoding encoding);

}  // namespace database
