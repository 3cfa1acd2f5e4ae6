// The file in which the command `token` keeps what it has given out. It holds hashes, and never a token.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace api {

struct StoredToken {
  std::string actor;
  std::string tenant;  // In every database that has tenants. Empty for none.
  std::vector<std::string> scopes;
  std::string sha256;
  std::chrono::sys_seconds created;
  std::chrono::sys_seconds expires;

  bool has_expired() const;
};

// 256 random bits, which no one can guess from their hash, however fast that is to compute.
std::string new_token();
// In lower-case hexadecimal.
std::string hash_of(std::string_view token);

// A missing file has none. Throws base::FileError if any part of it is wrong.
std::vector<StoredToken> read_tokens(const std::filesystem::path& file);

// Lets `change` alter what is read, and stores that. No other process changes the file in between.
void change_tokens(const std::filesystem::path& file, const std::function<void(std::vector<StoredToken>&)>& change);

}  // namespace api
