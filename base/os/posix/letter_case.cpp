#include "base/os/letter_case.h"

#include <clocale>
#include <cwctype>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "base/os/conventions.h"

namespace os {

bool may_be_capital(char32_t character) {
  static const auto unicode = newlocale(LC_CTYPE_MASK, std::string(conventions().locale).c_str(), nullptr);
  return unicode == nullptr || iswupper_l(static_cast<wint_t>(character), unicode) != 0;
}

}  // namespace os
