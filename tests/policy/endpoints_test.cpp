#include "base/url.h"
#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace endpoints_test {

using test::mentions;

TEST_CASE("a URL is read strictly", "[http]") {
  CHECK(base::parse_url("HTTPS://Sql.Example:443?a").value().origin() == "https://sql.example");
  CHECK(base::parse_url("http://[::1]:8080/mcp").value().authority() == "[::1]:8080");
  CHECK(base::parse_url("http://127.8.0.1").value().is_loopback());
  CHECK(!base::parse_url("http://127.0.0.1.example").value().is_loopback());
  for (const char* text :
       {"sql.example", "ftp://a", "http://", "http://a:b@c", "http://a:99999", "http://a/\"", "http://a/#b"}) {
    CHECK(!base::parse_url(text));
  }
}

TEST_CASE("an issuer is reached over TLS unless it is on loopback or allowed", "[http]") {
  const auto problem = [](const std::string& keys) {
    return test::catalog_problem("version: 1\nviews: [{name: a.b}]\nhttp: {resource: 'https://a/mcp', " + keys + '}');
  };
  CHECK(problem("issuer: 'http://localhost:9'").empty());
  CHECK(problem("issuer: 'http://idp', allow_plain_issuer: true").empty());
  CHECK(mentions(problem("issuer: 'http://idp'"), "plain HTTP"));
  CHECK(mentions(problem("issuer: 'https://idp', jwks_url: 'http://idp/keys'"), "plain HTTP"));
  const std::string with_password = problem("issuer: 'https://ana:hunter2@idp'");
  CHECK(mentions(with_password, "no user, password"));
  CHECK(!mentions(with_password, "hunter2"));
}

}  // namespace endpoints_test
