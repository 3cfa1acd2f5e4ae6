#include "server/settings/sections.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/url.h"
#include "policy/load/catalog_sections.h"

namespace settings {
namespace {

using base::Yaml;

// The value is never quoted: a URL that is refused may hold a password.
std::string read_url(const Yaml& value) {
  if (value && !base::parse_url(value.text())) {
    value.fail(fmt::format("\"{}\" must be an http:// or https:// URL in ASCII, with no user, password, space or #",
                           value.key()));
  }
  return value.text();
}

std::string read_issuer_url(const Yaml& value, bool allow_plain) {
  const std::optional<base::Url> url = base::parse_url(read_url(value));
  if (url && !url->is_secure && !url->is_loopback() && !allow_plain) {
    value.fail(
        "keys fetched over plain HTTP could be anyone's. Use https://, or on a private network set allow_plain_issuer");
  }
  return value.text();
}

// The characters that RFC 6749 allows in a scope. They also need no escape in a header.
std::string read_scope_prefix(const Yaml& value) {
  if (std::ranges::any_of(value.text(), [](char c) { return c <= ' ' || c > '~' || c == '"' || c == '\\'; })) {
    value.fail("\"scope_prefix\" must be ASCII with no space, quote or backslash, such as api://sql/");
  }
  return value.text();
}

std::string read_file_name(const Yaml& value, const policy::FilePlace& place) {
  if (!value) return {};
  if (value.text().empty()) value.fail(fmt::format("\"{}\" must name a file", value.key()));
  return place.resolve(value.text()).lexically_normal().string();
}

Http read_http(const Yaml& section, const policy::FilePlace& place) {
  section.expect_keys({"resource", "issuer", "jwks_url", "allow_plain_issuer", "client_id", "audience", "scope_prefix",
                       "scope_claim", "token_env", "tokens_file"});
  const bool allow_plain = section["allow_plain_issuer"] && section["allow_plain_issuer"].boolean();
  Http settings{.resource = read_url(section["resource"]),
                .issuer = read_issuer_url(section["issuer"], allow_plain),
                .jwks_url = read_issuer_url(section["jwks_url"], allow_plain),
                .allow_plain_issuer = allow_plain,
                .client_id = section["client_id"].text(),
                .audiences = section["audience"].one_or_more_texts(),
                .scope_prefix = read_scope_prefix(section["scope_prefix"]),
                .scope_claim = section["scope_claim"].one_or_more_texts(),
                .token_env = policy::read_variable(section["token_env"]),
                .tokens_file = read_file_name(section["tokens_file"], place)};
  if (!settings.issuer.empty() && settings.resource.empty()) {
    section["issuer"].fail("an issuer needs \"resource\", the public URL of /mcp, which is by default the audience");
  }
  for (const char* key : {"jwks_url", "audience", "scope_prefix", "scope_claim"}) {
    if (settings.issuer.empty() && section[key]) section[key].fail(fmt::format("\"{}\" needs \"issuer\"", key));
  }
  return settings;
}

Registry read_registry(const Yaml& section) {
  section.expect_keys({"visible_name", "endpoint"});
  Registry settings{.endpoint = read_url(section["endpoint"])};
  if (section["visible_name"]) settings.visible_name = section["visible_name"].text();
  return settings;
}

Model read_model(const Yaml& section) {
  section.expect_keys({"url", "name", "api_key_env", "timeout_ms", "max_steps", "tool_calls", "request",
                       "api_key_header", "excerpt_bytes"});
  Model settings{read_url(section.required("url")), section["name"].text(),
                 policy::read_variable(section["api_key_env"])};
  if (const Yaml& timeout = section["timeout_ms"])
    settings.timeout = std::chrono::milliseconds(timeout.integer(1, 3'600'000));
  if (const Yaml& steps = section["max_steps"]) settings.max_steps = static_cast<std::size_t>(steps.integer(1, 50));
  if (const Yaml& tool_calls = section["tool_calls"]) settings.tool_calls = tool_calls.boolean();
  if (!section["request"].entries().empty()) settings.request = section["request"].as_json();
  if (const Yaml& header = section["api_key_header"]) {
    if (!policy::is_word(header.text(), "-"))
      header.fail("\"api_key_header\" must be a header's name, such as api-key");
    settings.api_key_header = header.text();
  }
  if (const Yaml& bytes = section["excerpt_bytes"]) {
    settings.excerpt_bytes = static_cast<std::size_t>(bytes.integer(256, 1'048'576));
  }
  return settings;
}

Audit read_audit(const Yaml& section, const policy::FilePlace& place) {
  section.expect_keys({"file", "url_env", "table"});
  Audit settings{.file = read_file_name(section["file"], place), .url_env = policy::read_variable(section["url_env"])};
  if (const Yaml& table = section["table"]) {
    settings.table = policy::read_name(table);
    if (settings.url_env.empty()) table.fail("a table needs url_env, the variable with its connection string");
  }
  return settings;
}

}  // namespace

Settings read_settings(const Yaml& file, const policy::FilePlace& place) {
  Settings settings{.audit = read_audit(file["audit"], place),
                    .http = read_http(file["http"], place),
                    .registry = read_registry(file["registry"]),
                    .environment = place.environment};
  if (file["model"]) settings.model = read_model(file["model"]);
  return settings;
}

}  // namespace settings
