#pragma once

namespace os {

// By the system's Unicode tables, whatever the locale. True if it has none.
bool may_be_capital(char32_t character);

}  // namespace os
