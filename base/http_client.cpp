#include "base/http_client.h"

#include <curl/curl.h>
#include <fmt/core.h>
#include <openssl/ssl.h>
#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <memory>

namespace base {
namespace {

// libcurl's own choice of authorities ignores SSL_CERT_FILE.
CURLcode trust_default_authorities(CURL*, void* context, void*) {
  return SSL_CTX_set_default_verify_paths(static_cast<SSL_CTX*>(context)) == 1 ? CURLE_OK : CURLE_SSL_CACERT_BADFILE;
}

// The header holds seconds or a date.
std::optional<std::chrono::seconds> read_retry_after(const std::string& header) {
  unsigned count = 0;
  if (std::from_chars(header.data(), header.data() + header.size(), count).ec == std::errc())
    return std::chrono::seconds(count);
  const std::time_t date = curl_getdate(header.c_str(), nullptr);
  if (date < 0) return std::nullopt;
  return std::chrono::seconds(std::max<std::time_t>(date - std::time(nullptr), 0));
}

class Transfer {
 public:
  explicit Transfer(const Fetch& request) : request_(request) {
    if (!easy_ || !multi_) fail("the HTTP client cannot start");
    set_route();
    set_message();
    set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(request.connect_timeout.count()));
    set(CURLOPT_TIMEOUT, static_cast<long>(request.whole_timeout.count()));
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(request.silence_timeout.count()));
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_WRITEFUNCTION, &Transfer::keep);
    set(CURLOPT_WRITEDATA, this);
    curl_multi_add_handle(multi_.get(), easy_.get());
  }
  ~Transfer() { curl_multi_remove_handle(multi_.get(), easy_.get()); }

  Fetched run() {
    const CURLcode outcome = await_end();
    if (body_.size() > request_.max_body_bytes) {
      throw FetchError(FetchError::Cause::too_large,
                       fmt::format("the response is longer than {} bytes", request_.max_body_bytes));
    }
    if (outcome != CURLE_OK) fail(error_[0] != '\0' ? error_.data() : curl_easy_strerror(outcome));

    long status = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
    Fetched response{.status = static_cast<int>(status), .body = std::move(body_)};
    if (curl_header* header = nullptr;
        curl_easy_header(easy_.get(), "Retry-After", 0, CURLH_HEADER, -1, &header) == CURLHE_OK) {
      response.retry_after = read_retry_after(header->value);
    }
    return response;
  }

 private:
  [[noreturn]] static void fail(const char* message) { throw FetchError(FetchError::Cause::failed, message); }

  static std::size_t keep(char* bytes, std::size_t, std::size_t count, void* transfer) {
    auto& self = *static_cast<Transfer*>(transfer);
    return self.body_.append(bytes, count).size() <= self.request_.max_body_bytes ? count : 0;
  }

  template <class Value>
  void set(CURLoption option, Value value) {
    if (const CURLcode code = curl_easy_setopt(easy_.get(), option, value); code != CURLE_OK)
      fail(curl_easy_strerror(code));
  }

  void set_route() {
    set(CURLOPT_URL, (request_.url.origin() + request_.url.target).c_str());
    set(CURLOPT_PATH_AS_IS, 1L);
    if (!request_.url.is_secure) set(CURLOPT_PROXY, "");  // A proxy could read and change plain HTTP.
    set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    set<const char*>(CURLOPT_CAINFO, nullptr);
    set<const char*>(CURLOPT_CAPATH, nullptr);
    set(CURLOPT_SSL_CTX_FUNCTION, &trust_default_authorities);
  }

  void set_message() {
    set(CURLOPT_USERAGENT, "mcp-readonly-sql");
    set(CURLOPT_ACCEPT_ENCODING, "identity");  // A body that is compressed all the same is then decoded.
    for (const std::string& header : request_.headers) add_header(header);
    if (request_.json) {
      add_header("Content-Type: application/json");
      add_header("Expect:");  // Or a long body would wait for a 100 Continue.
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.json->size()));
      set(CURLOPT_POSTFIELDS, request_.json->c_str());
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  void add_header(const std::string& line) {
    if (line.find_first_of("\r\n") != std::string::npos) fail("a header, such as the key, holds a line break");
    curl_slist* first = curl_slist_append(headers_.get(), line.c_str());
    if (first == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(first);
  }

  CURLcode await_end() {
    constexpr int longest_poll_ms = 1000;
    const std::stop_callback on_stop(request_.stop, [this] { curl_multi_wakeup(multi_.get()); });
    while (!request_.stop.stop_requested()) {
      int count = 0;
      if (const CURLMcode code = curl_multi_perform(multi_.get(), &count); code != CURLM_OK)
        fail(curl_multi_strerror(code));
      if (const CURLMsg* end = curl_multi_info_read(multi_.get(), &count)) return end->data.result;
      curl_multi_poll(multi_.get(), nullptr, 0, longest_poll_ms, nullptr);
    }
    throw FetchError(FetchError::Cause::stopped, "it was stopped");
  }

  const Fetch& request_;
  std::string body_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(), curl_multi_cleanup};
};

}  // namespace

Fetched fetch(const Fetch& request) {
  // Here, and not at start-up, since most runs never fetch.
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) throw FetchError(FetchError::Cause::failed, curl_easy_strerror(started));
  return Transfer(request).run();
}

}  // namespace base
