#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

struct evp_pkey_st;

namespace api {

// An issuer's public key. It calls OpenSSL itself because Debian 12's libjwt and cpp-jwt both reject a token whose
// `typ` is at+jwt, which is what RFC 9068 has issuers send.
class SigningKey {
 public:
  // Nothing for a key that is malformed, weak, secret, or not for signing.
  static std::optional<SigningKey> from_jwk(const nlohmann::json& jwk);

  const std::string& id() const { return id_; }
  bool verifies(std::string_view algorithm, std::string_view data, std::string signature) const;

 private:
  std::string id_;
  std::string family_;     // "RSA", or the curve.
  std::string algorithm_;  // Empty unless the key is for only one.
  std::shared_ptr<evp_pkey_st> key_;
};

// Only public-key algorithms are: never `none`, nor a shared secret.
bool is_accepted_algorithm(std::string_view algorithm);

}  // namespace api
