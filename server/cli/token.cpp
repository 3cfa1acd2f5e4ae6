#include <fmt/core.h>

#include <iostream>

#include "base/iso_time.h"
#include "base/json.h"
#include "base/text.h"
#include "server/api/identity.h"
#include "server/api/tokens_file.h"
#include "server/cli/catalogs.h"
#include "server/cli/process/terminal.h"

namespace cli {
namespace {

using api::StoredToken;

void require_plain_name(std::string_view flag, const std::string& name) {
  constexpr std::size_t longest_name = 256;
  if (name.empty() || name.size() > longest_name || !base::is_utf8(name) || printable(name) != name ||
      base::trimmed(name) != name) {
    throw UsageError(fmt::format(
        "{} takes 1 to {} bytes of UTF-8, with no control character and no space at either end", flag, longest_name));
  }
}

std::vector<std::string> scopes_to_grant(const std::vector<std::string>& asked) {
  if (asked.empty()) return api::reading_scopes();
  std::vector<std::string> known = api::reading_scopes();
  known.emplace_back(service::scope::act);
  std::vector<std::string> scopes;
  for (const std::string& scope : asked) {
    if (!base::contains(known, scope)) {
      throw UsageError(fmt::format("unknown scope \"{}\"; the scopes are {}", printable(scope), base::join(known)));
    }
    base::add_once(scopes, scope);
  }
  return scopes;
}

void create_token(const TokenOptions& asked, const settings::Configuration& configuration) {
  const bool has_tenants =
      std::ranges::any_of(configuration.catalogs, [](const policy::Catalog& one) { return one.tenant.has_value(); });
  require_plain_name("--actor", asked.actor);
  if (asked.tenant) require_plain_name("--tenant", *asked.tenant);
  if (asked.tenant && !has_tenants) {
    throw UsageError("--tenant would not confine the token, since the catalog has no section tenant");
  }
  const std::string secret = api::new_token();
  const auto now = floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const StoredToken made{.actor = asked.actor,
                         .tenant = asked.tenant.value_or(""),
                         .scopes = scopes_to_grant(asked.scopes),
                         .sha256 = api::hash_of(secret),
                         .created = now,
                         .expires = now + std::chrono::days(asked.days)};
  api::change_tokens(configuration.settings.http.tokens_file,
                     [&](std::vector<StoredToken>& tokens) { tokens.push_back(made); });
  std::cout << secret << std::endl;
  std::cerr << fmt::format("This token for {} lasts until {}. It cannot be shown again.\n", made.actor,
                           base::iso_time(made.expires));
  if (has_tenants && !asked.tenant) std::cerr << "It has no --tenant, so calls that need one get TENANT_REQUIRED.\n";
}

void list_tokens(const std::vector<StoredToken>& tokens) {
  std::vector<std::vector<std::string>> rows{{"actor", "tenant", "scopes", "created", "expires"}};
  rows.reserve(1 + tokens.size());
  for (const StoredToken& one : tokens) {
    rows.push_back({one.actor, one.tenant, base::join(one.scopes, " "), base::iso_time(one.created),
                    base::iso_time(one.expires) + (one.has_expired() ? " (expired)" : "")});
  }
  print_table(std::cout, std::move(rows));
}

void list_tokens_as_json(const std::vector<StoredToken>& tokens) {
  using base::Json;
  for (const StoredToken& one : tokens) {
    const Json line{{"actor", one.actor},
                    {"tenant", one.tenant.empty() ? Json() : Json(one.tenant)},
                    {"scopes", one.scopes},
                    {"created", base::iso_time(one.created)},
                    {"expires", base::iso_time(one.expires)},
                    {"expired", one.has_expired()}};
    std::cout << base::single_line(base::compact(line)) << '\n';
  }
}

void revoke_tokens(const std::string& actor, const std::string& file) {
  std::size_t count = 0;
  api::change_tokens(file, [&](std::vector<StoredToken>& tokens) {
    count = std::erase_if(tokens, [&](const StoredToken& one) { return one.actor == actor; });
    if (count == 0) throw std::runtime_error(printable(actor) + " has no token; `token list` shows who has");
  });
  std::cerr << fmt::format("Revoked {} {} of {}.\n", count, count == 1 ? "token" : "tokens", printable(actor));
}

}  // namespace

ExitStatus token(const Options& options) {
  const settings::Configuration configuration = load_configuration(options);
  const std::string& file = configuration.settings.http.tokens_file;
  if (file.empty()) throw UsageError("the catalog names no file for tokens; add http: {tokens_file: tokens.json}");
  switch (options.token.verb) {
    case TokenOptions::Verb::create:
      create_token(options.token, configuration);
      break;
    case TokenOptions::Verb::list:
      (options.json ? list_tokens_as_json : list_tokens)(api::read_tokens(file));
      break;
    case TokenOptions::Verb::revoke:
      revoke_tokens(options.token.actor, file);
      break;
  }
  return fine;
}

}  // namespace cli
