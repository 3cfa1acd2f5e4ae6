#include "server/agent/excerpt.h"

#include <fmt/core.h>

#include "base/json_writer.h"
#include "server/service/results.h"

namespace agent {

std::size_t rows_within(const service::Reply& reply, std::size_t bytes) {
  const database::Rows* rows = reply.rows();
  if (rows == nullptr) return 0;
  std::size_t count = std::min<std::size_t>(rows->count(), 1);
  while (count < rows->count() && rows->bytes_of_first(count + 1) <= bytes) ++count;
  return count;
}

std::string excerpt_of(const service::Reply& reply, std::size_t bytes) {
  const std::size_t count = rows_within(reply, bytes);
  if (reply.rows() == nullptr || count == reply.rows()->count()) return reply.json();
  const std::string note =
      fmt::format("You see only the first {} rows; the user gets them all. Count and sum in SQL.", count);
  return base::JsonWriter()
      .begin_object(first_rows_of(*reply.result(), count))
      .key("note")
      .string(note)
      .end_object()
      .take();
}

}  // namespace agent
