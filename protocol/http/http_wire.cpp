#include "protocol/http/http_wire.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <ctime>
#include <map>

namespace protocol {
namespace {

namespace http = boost::beast::http;

constexpr std::size_t overhead_of_a_header = 128;

char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

HttpRequest request_from(const http::request<http::string_body>& message) {
  const std::string target(message.target());
  const std::size_t mark = std::min(target.find('?'), target.size());
  std::map<std::string, std::string> headers;
  for (const auto& field : message) {
    std::string name(field.name_string());
    for (char& c : name) c = to_lower(c);
    const auto [entry, is_first] = headers.try_emplace(std::move(name));
    entry->second.append(is_first ? "" : ", ").append(field.value().data(), field.value().size());
  }
  return {std::string(message.method_string()),
          target.substr(0, mark),
          target.substr(std::min(mark + 1, target.size())),
          {headers.begin(), headers.end()}};
}

std::string date_now() { return fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(std::time(nullptr))); }

}  // namespace

class RequestReader::Parser : public http::request_parser<http::string_body> {};

RequestReader::RequestReader(std::uint32_t max_header_bytes, std::size_t max_body_bytes)
    : max_header_bytes_(max_header_bytes), max_body_bytes_(max_body_bytes), parser_(std::make_unique<Parser>()) {
  parser_->header_limit(max_header_bytes);
  parser_->body_limit(max_body_bytes);
}

RequestReader::~RequestReader() = default;

bool RequestReader::read_head(std::string& input) {
  const std::string_view taken = feed(input);
  head_bytes_ += taken.size();
  head_lines_ += static_cast<std::size_t>(std::ranges::count(taken, '\n'));
  input.erase(0, taken.size());
  // Beast's own limit counts only what it has not parsed yet, so headers that come in pieces would pass it.
  if (head_bytes_ > max_header_bytes_) throw long_headers();
  if (!parser_->is_header_done()) return false;
  request_ = request_from(parser_->get());  // Now, since Beast would add a chunked body's trailers to the headers.
  parser_->get().clear();
  return true;
}

bool RequestReader::read_body(std::string& input) {
  std::string_view rest = input;
  while (!parser_->is_done() && !rest.empty()) {
    const std::size_t count = feed(rest).size();
    if (count == 0) break;
    rest.remove_prefix(count);
  }
  input.erase(0, input.size() - rest.size());
  if (parser_->is_done()) {
    request_.body = std::move(parser_->get().body());
    return true;
  }
  if (input.size() > max_header_bytes_) throw long_headers();  // A chunk's own header, or the trailers.
  return false;
}

// Returns the part that was taken.
std::string_view RequestReader::feed(std::string_view input) {
  boost::system::error_code error;
  const std::size_t count = parser_->put(boost::asio::const_buffer(input.data(), input.size()), error);
  if (!error || error == http::error::need_more) return input.substr(0, count);
  if (error == http::error::header_limit) throw long_headers();
  if (error == http::error::body_limit) {
    throw BadRequest(413, fmt::format("The body passes the limit of {} bytes.", max_body_bytes_));
  }
  throw BadRequest(400, "The request is not well-formed HTTP.");
}

BadRequest RequestReader::long_headers() const {
  return {431, fmt::format("The headers pass the limit of {} bytes.", max_header_bytes_)};
}

std::optional<std::uint64_t> RequestReader::body_length() const {
  if (parser_->chunked()) return std::nullopt;
  return parser_->content_length().value_or(0);
}

bool RequestReader::keeps_alive() const { return parser_->keep_alive(); }

std::size_t RequestReader::bytes() const {
  return head_bytes_ + head_lines_ * overhead_of_a_header + parser_->get().body().capacity();
}

std::string head_of(const HttpResponse& response, bool has_length, bool keep_alive) {
  const auto reason = http::obsolete_reason(http::int_to_status(static_cast<unsigned>(response.status)));
  std::string head = fmt::format(
      "HTTP/1.1 {} {}\r\nDate: {}\r\nConnection: {}\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n",
      response.status, std::string(reason), date_now(), keep_alive ? "keep-alive" : "close");
  if (has_length) head += fmt::format("Content-Length: {}\r\n", response.body.size());
  if (!has_length || !response.body.empty()) head += fmt::format("Content-Type: {}\r\n", response.content_type);
  for (const auto& [name, value] : response.headers) head += fmt::format("{}: {}\r\n", name, value);
  return head + "\r\n";
}

bool equals_ignoring_case(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, {}, to_lower);
}

}  // namespace protocol
