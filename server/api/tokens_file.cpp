#include "server/api/tokens_file.h"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <unordered_set>

#include "base/iso_time.h"
#include "base/json.h"
#include "base/json_reader.h"
#include "base/os/conventions.h"
#include "base/os/private_file.h"
#include "base/text.h"
#include "base/yaml.h"

namespace api {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int tokens_format = 1;
constexpr std::size_t max_tokens_file_bytes = 4 << 20;
constexpr std::size_t sha256_bytes = 32;

void expect(bool holds, const std::string& problem) {
  if (!holds) throw std::runtime_error(problem);
}

void expect_to_fit(std::size_t bytes) {
  expect(bytes <= max_tokens_file_bytes,
         fmt::format("a tokens file may have at most {} MiB", max_tokens_file_bytes >> 20));
}

std::string contents_of(const fs::path& file) {
  expect(is_regular_file(file), "it is not a regular file");
  expect(!os::anyone_can_write(file),
         fmt::format("anyone could add a token to it; {}", os::conventions().how_to_make_a_file_private));
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw std::runtime_error("cannot read it: " + std::generic_category().message(errno));
  expect_to_fit(file_size(file));
  const std::string text(std::istreambuf_iterator<char>(stream), {});
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

// libpq would end a tenant at a NUL, and so make it another.
std::string stored_text(const json& value, std::string_view key) {
  const std::string& text = base::text_of(value);
  expect(!text.empty() && !base::contains(text, '\0'), fmt::format("\"{}\" must be text", key));
  return text;
}

std::chrono::sys_seconds stored_time(const json& entry, std::string_view key) {
  const auto time = base::parse_iso_time(base::text_at(entry, key));
  if (!time) throw std::runtime_error(fmt::format("\"{}\" must be a time such as 2026-01-31T09:00:00Z", key));
  return floor<std::chrono::seconds>(*time);
}

StoredToken stored_token(const json& entry) {
  expect(entry.is_object(), "it must be an object");
  for (const auto& field : entry.items()) {
    expect(base::is_any_of(field.key(), {"actor", "tenant", "scopes", "sha256", "created", "expires"}),
           "its keys must be actor, tenant, scopes, sha256, created and expires");
  }
  const json& tenant = base::member(entry, "tenant");
  StoredToken token{.actor = stored_text(base::member(entry, "actor"), "actor"),
                    .tenant = tenant.is_null() ? "" : stored_text(tenant, "tenant"),
                    .sha256 = base::text_at(entry, "sha256"),
                    .created = stored_time(entry, "created"),
                    .expires = stored_time(entry, "expires")};
  expect(token.sha256.size() == 2 * sha256_bytes &&
             token.sha256.find_first_not_of("0123456789abcdef") == std::string::npos,
         "\"sha256\" must be 64 of 0-9 and a-f");
  expect(base::member(entry, "scopes").is_array(), "\"scopes\" must be a list");
  for (const json& scope : entry["scopes"]) token.scopes.push_back(stored_text(scope, "scopes"));
  return token;
}

std::vector<StoredToken> tokens_in(std::string text) {
  json root;
  base::read_json(text, root, {.values = text.size()});
  expect(base::member(root, "version") == tokens_format,
         fmt::format("\"version\" must be the number {}, the only one that this program reads", tokens_format));
  expect(base::member(root, "tokens").is_array(), "\"tokens\" must be a list");
  std::vector<StoredToken> tokens;
  std::unordered_set<std::string> hashes;
  for (const json& entry : root["tokens"]) {
    try {
      StoredToken token = stored_token(entry);
      // One token would have two holders, and outlive the revocation of either.
      expect(hashes.insert(token.sha256).second, "an earlier token has the same \"sha256\"");
      tokens.push_back(std::move(token));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("token {}: {}", tokens.size() + 1, error.what()));
    }
  }
  return tokens;
}

std::string file_with(const std::vector<StoredToken>& tokens) {
  using base::Json;
  Json entries = Json::array();
  for (const StoredToken& token : tokens) {
    entries.push_back({{"actor", token.actor},
                       {"tenant", token.tenant.empty() ? Json() : Json(token.tenant)},
                       {"scopes", token.scopes},
                       {"sha256", token.sha256},
                       {"created", base::iso_time(token.created)},
                       {"expires", base::iso_time(token.expires)}});
  }
  return base::indented({{"version", tokens_format}, {"tokens", entries}}) + '\n';
}

}  // namespace

bool StoredToken::has_expired() const {
  return floor<std::chrono::seconds>(std::chrono::system_clock::now()) >= expires;
}

std::string new_token() {
  std::array<unsigned char, 32> bytes{};
  expect(RAND_bytes(bytes.data(), bytes.size()) == 1, "no random bytes can be had");
  return "mcpsql_" + base::hex(bytes);  // The prefix lets a scanner find one that has leaked.
}

std::string hash_of(std::string_view token) {
  std::array<unsigned char, sha256_bytes> hash{};
  expect(EVP_Digest(token.data(), token.size(), hash.data(), nullptr, EVP_sha256(), nullptr) == 1, "SHA-256 failed");
  return base::hex(hash);
}

std::vector<StoredToken> read_tokens(const fs::path& file) {
  try {
    return exists(file) ? tokens_in(contents_of(file)) : std::vector<StoredToken>();
  } catch (const std::runtime_error& error) {
    throw base::FileError(fmt::format("{}: {}", file.string(), error.what()));
  }
}

void change_tokens(const fs::path& file, const std::function<void(std::vector<StoredToken>&)>& change) {
  const os::PrivateFile turn(file);
  std::vector<StoredToken> tokens = read_tokens(file);
  change(tokens);
  const std::string text = file_with(tokens);
  expect_to_fit(text.size());
  turn.replace(text);
}

}  // namespace api
