// Loading libcurl and the ten libraries that only it needs would delay every start, and most runs never fetch. So these
// stand in for its functions, and load it at the first call. For cmake/Archives.cmake.
#include <curl/curl.h>
#include <dlfcn.h>

#include <cstdarg>
#include <stdexcept>
#include <string>

namespace {

template <class Function>
Function* in_libcurl(const char* name) {
  static void* const library = dlopen("libcurl.so.4", RTLD_LAZY);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw std::runtime_error(std::string("cannot load libcurl.so.4 for ") + name);
  return reinterpret_cast<Function*>(function);
}

}  // namespace

#define REAL(name) in_libcurl<decltype(name)>(#name)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CURLcode curl_global_init(long flags) { return REAL(curl_global_init)(flags); }
time_t curl_getdate(const char* text, const time_t* unused) { return REAL(curl_getdate)(text, unused); }

curl_slist* curl_slist_append(curl_slist* list, const char* text) { return REAL(curl_slist_append)(list, text); }
void curl_slist_free_all(curl_slist* list) { REAL(curl_slist_free_all)(list); }

CURL* curl_easy_init() { return REAL(curl_easy_init)(); }
void curl_easy_cleanup(CURL* easy) { REAL(curl_easy_cleanup)(easy); }
const char* curl_easy_strerror(CURLcode code) { return REAL(curl_easy_strerror)(code); }
CURLHcode curl_easy_header(CURL* easy, const char* name, size_t index, unsigned origin, int request,
                           curl_header** found) {
  return REAL(curl_easy_header)(easy, name, index, origin, request, found);
}

// An option's number says which type its value has.
CURLcode(curl_easy_setopt)(CURL* easy, CURLoption option, ...) {
  auto* const set = REAL(curl_easy_setopt);
  va_list values;
  va_start(values, option);
  CURLcode code = CURLE_OK;
  // NOLINTBEGIN(bugprone-branch-clone): the types differ.
  if (option < CURLOPTTYPE_OBJECTPOINT) {
    code = set(easy, option, va_arg(values, long));
  } else if (option >= CURLOPTTYPE_OFF_T && option < CURLOPTTYPE_BLOB) {
    code = set(easy, option, va_arg(values, curl_off_t));
  } else {
    code = set(easy, option, va_arg(values, void*));
  }
  // NOLINTEND(bugprone-branch-clone)
  va_end(values);
  return code;
}

CURLcode(curl_easy_getinfo)(CURL* easy, CURLINFO info, ...) {
  va_list values;
  va_start(values, info);
  void* place = va_arg(values, void*);
  va_end(values);
  return REAL(curl_easy_getinfo)(easy, info, place);
}

CURLM* curl_multi_init() { return REAL(curl_multi_init)(); }
CURLMcode curl_multi_cleanup(CURLM* multi) { return REAL(curl_multi_cleanup)(multi); }
const char* curl_multi_strerror(CURLMcode code) { return REAL(curl_multi_strerror)(code); }
CURLMcode curl_multi_add_handle(CURLM* multi, CURL* easy) { return REAL(curl_multi_add_handle)(multi, easy); }
CURLMcode curl_multi_remove_handle(CURLM* multi, CURL* easy) { return REAL(curl_multi_remove_handle)(multi, easy); }
CURLMcode curl_multi_perform(CURLM* multi, int* running) { return REAL(curl_multi_perform)(multi, running); }
CURLMsg* curl_multi_info_read(CURLM* multi, int* left) { return REAL(curl_multi_info_read)(multi, left); }
CURLMcode curl_multi_wakeup(CURLM* multi) { return REAL(curl_multi_wakeup)(multi); }
CURLMcode curl_multi_poll(CURLM* multi, curl_waitfd others[], unsigned count, int timeout_ms, int* ready) {
  return REAL(curl_multi_poll)(multi, others, count, timeout_ms, ready);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
