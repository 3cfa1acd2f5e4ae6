#include "server/actions/approval_state.h"

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <array>
#include <sstream>

#include "base/error.h"
#include "base/placeholder.h"
#include "base/text.h"

namespace actions {
namespace {

constexpr std::size_t key_bytes = 32;

const std::string& key_of_this_process() {
  static const std::string key = [] {
    std::array<unsigned char, key_bytes> bytes{};
    if (RAND_bytes(bytes.data(), bytes.size()) != 1) throw std::runtime_error("no random bytes can be had");
    return std::string(bytes.begin(), bytes.end());
  }();
  return key;
}

// Each part is preceded by its length, so that no two lists give one text.
std::string signed_list(const std::string& key, std::initializer_list<std::string_view> parts) {
  std::string text;
  for (const std::string_view part : parts) text += fmt::format("{}:{}", part.size(), part);
  std::array<unsigned char, 32> mac{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), reinterpret_cast<const unsigned char*>(text.data()),
           text.size(), mac.data(), nullptr) == nullptr) {
    throw std::runtime_error("HMAC failed");
  }
  return base::hex(mac);
}

std::chrono::milliseconds now() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch());
}

base::Error refusal(const char* message) {
  return {base::Code::not_confirmed, message, "Nothing was written. Call the tool again to ask anew."};
}

}  // namespace

ApprovalStates::ApprovalStates(const std::string& key_variable, const base::Environment& environment)
    : key_(environment[key_variable]) {
  if (base::is_placeholder(key_)) throw std::runtime_error(base::unfilled(key_variable));
  if (key_.empty()) key_ = key_of_this_process();
  if (key_.size() < key_bytes) {
    throw std::runtime_error(
        fmt::format("{} needs at least {} characters; try `openssl rand -hex 32`", key_variable, key_bytes));
  }
}

std::string ApprovalStates::seal(const database::LedgerEntry& entry, const Opened& contents,
                                 std::chrono::milliseconds life) const {
  const std::string payload = fmt::format("{} {} {} ", (now() + life).count(), contents.call_id, contents.row_mark);
  return payload + signature_of(entry, payload);
}

ApprovalStates::Opened ApprovalStates::open(const database::LedgerEntry& entry, const std::string& state) const {
  const std::string payload = state.substr(0, state.rfind(' ') + 1);
  const std::string expected = payload + signature_of(entry, payload);
  if (state.size() != expected.size() || CRYPTO_memcmp(state.data(), expected.data(), state.size()) != 0) {
    throw refusal("The requestState was not issued for this caller and these arguments.");
  }
  Opened contents;
  std::int64_t expiry = 0;
  std::istringstream(payload) >> expiry >> contents.call_id >> contents.row_mark;
  if (now().count() > expiry) throw refusal("The answer came too late.");
  return contents;
}

std::string ApprovalStates::mark_of(const std::string& row) const { return signed_list(key_, {"row", row}); }

std::string ApprovalStates::signature_of(const database::LedgerEntry& entry, const std::string& payload) const {
  return signed_list(key_, {"state 1", entry.tenant, entry.actor, entry.action, entry.key, entry.arguments, payload});
}

}  // namespace actions
