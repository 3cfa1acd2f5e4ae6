// What holds for the whole server, whatever databases it serves.
#pragma once

#include <chrono>
#include <optional>
#include <string>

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
  std::string client_id;  // Under which the chat page signs in.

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
};

struct Settings {
  Audit audit;
  Http http;
  Registry registry;
  std::optional<Model> model;
  base::Environment environment;  // Has the values of the variables that these and the catalogs name.
};

}  // namespace settings
