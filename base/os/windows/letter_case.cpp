#include "base/os/letter_case.h"

#include "base/os/windows/win32.h"

namespace os {

bool may_be_capital(char32_t character) { return character > 0xFFFF || IsCharUpperW(static_cast<wchar_t>(character)); }

}  // namespace os
