// What holds for the whole server, whatever databases it serves.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "policy/catalog/names.h"

namespace settings {

// With neither a file nor a variable, events go to stderr.
struct Audit {
  std::string file;
  std::string url_env;
  policy::Name table{.name = "audit_events"};
};

struct Http {
  std::string resource;
  std::string issuer;
  std::string jwks_url;
  bool allow_plain_issuer = false;
  std::string client_id;               // Under which the chat page signs in.
  std::vector<std::string> audiences;  // If empty, tokens must name the resource.
  std::string scope_prefix;
  std::vector<std::string> scope_claim;  // A path through the token's claims.
  std::string token_env;
  std::string tokens_file;

  bool has_own_tokens() const { return !token_env.empty() || !tokens_file.empty(); }
  bool takes_tokens() const { return !issuer.empty() || has_own_tokens(); }
  bool operator==(const Http&) const = default;
};

struct Registry {
  std::string visible_name = "Read-only SQL";
  std::string endpoint;
};

struct Model {
  std::string url;
  std::string name;
  std::string api_key_env;
  std::chrono::milliseconds timeout{120'000};  // For a whole question.
  std::size_t max_steps = 8;
  bool tool_calls = true;
  std::string request = "{}";         // A JSON object, to merge into each request's body.
  std::string api_key_header;         // If empty, the key goes in Authorization, as a bearer's token.
  std::size_t excerpt_bytes = 16384;  // Of a result's rows, the most that the model is shown.
};

struct Settings {
  Audit audit;
  Http http;
  Registry registry;
  std::optional<Model> model;
  base::Environment environment;  // Has the values of the variables that these and the catalogs name.
};

}  // namespace settings
