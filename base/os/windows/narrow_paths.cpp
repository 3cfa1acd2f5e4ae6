// GCC 12.2's std::filesystem::path gives its text as UTF-8, but takes it as Latin-1, through the C locale's
// codecvt::do_in. The linker sends that call here (--wrap, in cmake/System.cmake).
#include <locale>

#include "base/os/windows/win32.h"

extern "C" std::codecvt_base::result __wrap__ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_(
    const void* /*facet*/, std::mbstate_t&, const char* from, const char* from_end, const char*& from_next, wchar_t* to,
    wchar_t* to_end, wchar_t*& to_next) {
  const std::wstring text = os::to_utf16({from, from_end});
  const bool fits = std::ssize(text) <= to_end - to;
  from_next = fits ? from_end : from;
  to_next = fits ? to + text.copy(to, text.size()) : to;
  return fits ? std::codecvt_base::ok : std::codecvt_base::partial;
}
