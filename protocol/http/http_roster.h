#pragma once

#include <list>
#include <memory>
#include <vector>

namespace protocol {

// The open connections, and which of them gives way when places or memory run out. For one thread.
class HttpRoster {
 public:
  class Member {
   public:
    virtual ~Member() = default;

    // Unless its latest request was admitted.
    virtual bool is_stranger() const = 0;
    // A worker has its request.
    virtual bool is_busy() const = 0;
    // Takes no new request.
    virtual void drain() = 0;
    // It must leave the roster.
    virtual void close() = 0;
  };

  struct Entry {
    std::shared_ptr<Member> member;
    std::size_t bytes = 0;
  };
  using Place = std::list<Entry>::iterator;

  HttpRoster(std::size_t places, std::size_t bytes_for_strangers)
      : places_(places), bytes_for_strangers_(bytes_for_strangers) {}

  // Whether there is a place for one more, if need be after closing another.
  bool make_room();
  Place join(std::shared_ptr<Member> member);
  void leave(Place place);

  // It has begun a request, so it is the last to give way.
  void renew(Place place);
  // Notes the memory that it holds. If strangers hold too much, the oldest are closed, and it may be among them.
  void weigh(Place place, std::size_t bytes);

  bool empty() const { return entries_.empty(); }
  std::vector<std::shared_ptr<Member>> members() const;

 private:
  const std::size_t places_;
  const std::size_t bytes_for_strangers_;
  std::list<Entry> entries_;  // The one that began a request longest ago comes first.
  std::size_t bytes_ = 0;     // Of the strangers that can be closed.
};

}  // namespace protocol
