#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "base/clock.h"
#include "base/os/file_watch.h"
#include "server/api/identity.h"
#include "server/api/tokens_file.h"

namespace api {

// The tokens that need no issuer: the shared one, and those in the tokens file as it is now. Thread-safe.
class OwnTokens {
 public:
  // Throws base::FileError if the shared token is missing or unfit.
  OwnTokens(const settings::Http& settings, const base::Environment& environment);

  // Nothing if it is none of these. Throws BadToken for one that has expired.
  std::optional<Identity> identity_of(std::string_view token, const service::Service& service);

  // Why a token for which there was no identity is refused.
  const char* reason_for_unknown();

 private:
  using Stored = std::shared_ptr<const std::vector<StoredToken>>;

  // Null while the file is broken.
  Stored stored();
  void read_file();

  const std::string shared_hash_;  // Empty if there is no shared token.
  const std::string file_;
  std::mutex mutex_;
  std::optional<os::FileWatch> watch_;
  Stored stored_ = std::make_shared<std::vector<StoredToken>>();
  std::string problem_;
  base::Clock::time_point next_retry_;
};

}  // namespace api
