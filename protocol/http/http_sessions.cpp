#include "protocol/http/http_sessions.h"

#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/text.h"

namespace protocol {
namespace {

std::string unguessable_id() {
  std::array<unsigned char, 16> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) throw std::runtime_error("no random bytes can be had");
  return base::hex(bytes);
}

}  // namespace

Exchange HttpSession::receive(Exchange exchange) {
  const std::lock_guard lock(receiving_);
  return session.receive(std::move(exchange));
}

void HttpSession::notify_on(const std::shared_ptr<EventStream>& stream) {
  const std::lock_guard lock(stream_mutex_);
  if (const auto last = std::exchange(stream_, stream).lock()) last->end();
}

void HttpSession::notify(std::string message) {
  const std::lock_guard lock(stream_mutex_);
  if (const auto stream = stream_.lock()) stream->send(std::move(message));
}

std::string HttpSessions::add(const std::string& user, std::shared_ptr<HttpSession> session, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.used + limits_.idle <= now; });
  const auto is_users = [&](const auto& entry) { return entry.second.user == user; };
  if (entries_.size() >= limits_.total ||
      static_cast<std::size_t>(std::ranges::count_if(entries_, is_users)) >= limits_.per_user) {
    const auto first_to_go = std::ranges::min_element(
        entries_, {}, [&](const auto& entry) { return std::pair(!is_users(entry), entry.second.used); });
    first_to_go->second.session->session.end_elicitations();
    entries_.erase(first_to_go);
  }
  return entries_.emplace(unguessable_id(), Entry{user, std::move(session), now}).first->first;
}

std::shared_ptr<HttpSession> HttpSessions::find(const std::string& id, const std::string& user, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end() || found->second.user != user || found->second.used + limits_.idle <= now) return nullptr;
  found->second.used = now;
  return found->second.session;
}

void HttpSessions::remove(const std::string& id) {
  const std::lock_guard lock(mutex_);
  entries_.erase(id);
}

void HttpSessions::end_elicitations() {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, entry] : entries_) entry.session->session.end_elicitations();
}

}  // namespace protocol
