#include "server/api/signing_key.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/base64.h"
#include "base/json_reader.h"

namespace api {
namespace {

using base::member;
using base::text_of;

struct Algorithm {
  std::string_view name;
  std::string_view family;
  const char* digest;
};

constexpr std::array<Algorithm, 11> algorithms{{{"RS256", "RSA", "SHA256"},
                                                {"RS384", "RSA", "SHA384"},
                                                {"RS512", "RSA", "SHA512"},
                                                {"PS256", "RSA", "SHA256"},
                                                {"PS384", "RSA", "SHA384"},
                                                {"PS512", "RSA", "SHA512"},
                                                {"ES256", "P-256", "SHA256"},
                                                {"ES384", "P-384", "SHA384"},
                                                {"ES512", "P-521", "SHA512"},
                                                {"EdDSA", "Ed25519", nullptr},
                                                {"Ed25519", "Ed25519", nullptr}}};

constexpr int least_rsa_bits = 2048;

template <class T>
std::unique_ptr<T, void (*)(T*)> owned(T* pointer, void (*release)(T*)) {
  return {pointer, release};
}

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

BIGNUM* number_of(std::string_view bytes) {
  return BN_bin2bn(bytes_of(bytes), static_cast<int>(bytes.size()), nullptr);
}

std::string field(const nlohmann::json& jwk, std::string_view name) {
  return base::decode_base64(text_of(member(jwk, name))).value_or("");
}

EVP_PKEY* key_from(const char* type, OSSL_PARAM_BLD* builder) {
  const auto parameters = owned(OSSL_PARAM_BLD_to_param(builder), OSSL_PARAM_free);
  const auto context = owned(EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr), EVP_PKEY_CTX_free);
  EVP_PKEY* key = nullptr;
  if (EVP_PKEY_fromdata_init(context.get()) == 1) {
    EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, parameters.get());
  }
  return key;
}

EVP_PKEY* public_key(const nlohmann::json& jwk, const std::string& family) {
  const std::string x = field(jwk, "x");
  if (family == "Ed25519") return EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, bytes_of(x), x.size());
  const auto builder = owned(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
  if (family == "RSA") {
    const auto modulus = owned(number_of(field(jwk, "n")), BN_free);
    const auto exponent = owned(number_of(field(jwk, "e")), BN_free);
    if (BN_num_bits(modulus.get()) < least_rsa_bits || BN_num_bits(exponent.get()) < 2) return nullptr;
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
    return key_from("RSA", builder.get());
  }
  const std::string point = '\x04' + x + field(jwk, "y");
  OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, family.c_str(), 0);
  OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size());
  return key_from("EC", builder.get());
}

// A token has ECDSA's two numbers side by side, and OpenSSL takes them as DER.
std::string as_der(std::string_view signature) {
  const auto numbers = owned(ECDSA_SIG_new(), ECDSA_SIG_free);
  const std::size_t half = signature.size() / 2;
  ECDSA_SIG_set0(numbers.get(), number_of(signature.substr(0, half)), number_of(signature.substr(half)));
  std::string der(static_cast<std::size_t>(i2d_ECDSA_SIG(numbers.get(), nullptr)), '\0');
  auto* end = reinterpret_cast<unsigned char*>(der.data());
  i2d_ECDSA_SIG(numbers.get(), &end);
  return der;
}

}  // namespace

std::optional<SigningKey> SigningKey::from_jwk(const nlohmann::json& jwk) {
  SigningKey key;
  key.id_ = text_of(member(jwk, "kid"));
  key.algorithm_ = text_of(member(jwk, "alg"));
  key.family_ = member(jwk, "kty") == "RSA" ? "RSA" : text_of(member(jwk, "crv"));
  if (std::ranges::count(algorithms, key.family_, &Algorithm::family) == 0) return std::nullopt;
  if (jwk.contains("use") && jwk["use"] != "sig") return std::nullopt;
  key.key_.reset(public_key(jwk, key.family_), EVP_PKEY_free);
  ERR_clear_error();
  return key.key_ ? std::optional(key) : std::nullopt;
}

bool SigningKey::verifies(std::string_view algorithm, std::string_view data, std::string signature) const {
  const auto* known = std::ranges::find(algorithms, algorithm, &Algorithm::name);
  if (known == algorithms.end() || known->family != family_) return false;
  if (!algorithm_.empty() && algorithm_ != algorithm) return false;
  if (algorithm.starts_with("ES")) signature = as_der(signature);

  const auto context = owned(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_PKEY_CTX* options = nullptr;
  const bool is_valid =
      EVP_DigestVerifyInit_ex(context.get(), &options, known->digest, nullptr, nullptr, key_.get(), nullptr) == 1 &&
      (!algorithm.starts_with("PS") || EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) == 1) &&
      EVP_DigestVerify(context.get(), bytes_of(signature), signature.size(), bytes_of(data), data.size()) == 1;
  ERR_clear_error();  // libpq would take what is left in this thread's queue for its own.
  return is_valid;
}

bool is_accepted_algorithm(std::string_view algorithm) {
  return std::ranges::count(algorithms, algorithm, &Algorithm::name) > 0;
}

}  // namespace api
