#include "server/service/call_slots.h"

#include <list>

#include "tests/support/catch.h"

namespace call_slots_test {

using service::CallSlots;

TEST_CASE("an actor's refused calls take no slot from another") {
  const std::string ana = "ana";
  const std::string ben = "ben";
  CallSlots slots(3, 2);
  std::list<CallSlots::Slot> held;
  for (int call = 0; call < 10; ++call) CHECK(held.emplace_back(slots, ana).is_granted() == (call < 2));
  CHECK(held.emplace_back(slots, ben).is_granted());
  CHECK_FALSE(CallSlots::Slot(slots, ben).is_granted());
  held.pop_front();
  CHECK(CallSlots::Slot(slots, ben).is_granted());
}

}  // namespace call_slots_test
