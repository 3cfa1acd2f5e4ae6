#include "protocol/http/http_roster.h"

#include <algorithm>

namespace protocol {
namespace {

bool is_spare_stranger(const HttpRoster::Entry& entry) {
  return entry.member->is_stranger() && !entry.member->is_busy();
}

// The copy keeps it alive while it leaves.
void close(const HttpRoster::Entry& entry) { std::shared_ptr(entry.member)->close(); }

}  // namespace

bool HttpRoster::make_room() {
  if (entries_.size() < places_) return true;
  // Every newcomer is a stranger at first, so strangers keep a quarter of the places.
  const auto strangers = static_cast<std::size_t>(std::ranges::count_if(entries_, is_spare_stranger));
  const auto oldest = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return strangers > places_ / 4 ? is_spare_stranger(entry) : !entry.member->is_busy();
  });
  if (oldest == entries_.end()) return false;
  close(*oldest);
  return true;
}

HttpRoster::Place HttpRoster::join(std::shared_ptr<Member> member) {
  return entries_.insert(entries_.end(), {std::move(member)});
}

void HttpRoster::leave(Place place) {
  bytes_ -= place->bytes;
  entries_.erase(place);
}

void HttpRoster::renew(Place place) { entries_.splice(entries_.end(), entries_, place); }

void HttpRoster::weigh(Place place, std::size_t bytes) {
  bytes_ -= place->bytes;
  place->bytes = is_spare_stranger(*place) ? bytes : 0;
  bytes_ += place->bytes;
  // Only a large holder goes, of which there must be one. A request that is merely slow stays.
  const auto holds_much = [&](const Entry& entry) { return entry.bytes > bytes_for_strangers_ / places_; };
  while (bytes_ > bytes_for_strangers_) close(*std::ranges::find_if(entries_, holds_much));
}

std::vector<std::shared_ptr<HttpRoster::Member>> HttpRoster::members() const {
  std::vector<std::shared_ptr<Member>> members;
  members.reserve(entries_.size());
  for (const Entry& entry : entries_) members.push_back(entry.member);
  return members;
}

}  // namespace protocol
