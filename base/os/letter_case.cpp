#include "base/os/letter_case.h"

#include <clocale>
#include <cwctype>

namespace os {

bool may_be_capital(char32_t character) {
  static const auto unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return unicode == nullptr || iswupper_l(character, unicode) != 0;
}

}  // namespace os
