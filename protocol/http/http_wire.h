// HTTP/1.1 as bytes: reading a request, and writing the head of a response. It knows nothing of sockets.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "protocol/http/http.h"

namespace protocol {

struct BadRequest : std::runtime_error {
  BadRequest(int status, const std::string& reason) : std::runtime_error(reason), status(status) {}

  int status;
};

// Reads one request, as its bytes arrive.
class RequestReader {
 public:
  RequestReader(std::uint32_t max_header_bytes, std::size_t max_body_bytes);
  ~RequestReader();

  // Each takes what it can from the front of `input`, and says whether its part is complete. They throw BadRequest.
  bool read_head(std::string& input);
  bool read_body(std::string& input);

  // These three need the head. A chunked body has no length.
  HttpRequest& request() { return request_; }
  std::optional<std::uint64_t> body_length() const;
  bool keeps_alive() const;

  // Roughly the memory that it holds.
  std::size_t bytes() const;

 private:
  class Parser;

  std::string_view feed(std::string_view input);
  BadRequest long_headers() const;

  const std::uint32_t max_header_bytes_;
  const std::size_t max_body_bytes_;
  const std::unique_ptr<Parser> parser_;
  HttpRequest request_;
  std::size_t head_bytes_ = 0;
  std::size_t head_lines_ = 0;
};

// Without a length, the response ends with the connection, which HTTP/1.0 proxies understand too.
std::string head_of(const HttpResponse& response, bool has_length, bool keep_alive);

// `lower` is in lower case.
bool equals_ignoring_case(std::string_view text, std::string_view lower);

}  // namespace protocol
