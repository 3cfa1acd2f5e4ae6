#include "server/database/inspect/watch.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include "server/database/inspect/sql_parts.h"

namespace database {
namespace {

constexpr const char* invalid_text_representation = "22P02";

// Behind a subquery, the list does not tempt PostgreSQL to plan this anew for each call.
constexpr const char* has_same_stamps = R"(ARRAY(
  SELECT (SELECT {} FROM pg_class c WHERE oid = id) FROM (SELECT unnest((SELECT $1::oid[]))) watched(id)) = $2::bigint[])";

// A mark also changes at each ANALYZE, and the call is then sent again. That pays only while calls come this often.
constexpr std::chrono::seconds longest_pause{1};
// Each is a prepared statement.
constexpr std::size_t most_marks = 64;

// PostgreSQL analyses a prepared statement anew after any change to a relation that a regclass constant in it names,
// and only then reads 'now' again. A change to a role is not among those, so it is asked for.
std::string select_mark_of(const Stamps& stamps) {
  std::string mark = "concat('now'::timestamptz";
  for (const auto& [id, stamp] : stamps) mark += ", row_security_active('" + id + "'::regclass)";
  mark += ')';
  return failing_unless(fmt::format("$1::text IN ('', {})", mark)) + ", " + mark;
}

}  // namespace

// Plain SQL has no RAISE, so int4in fails in its place. The text is for whoever reads the database's log.
std::string failing_unless(std::string_view condition) {
  return fmt::format(
      "SELECT int4in(textout(CASE WHEN {} THEN '0' ELSE 'the schema has changed, and will be read again' END))",
      condition);
}

void throw_if_changed(SqlFailure& failure) {
  if (failure.sqlstate == invalid_text_representation) throw FactsChanged();
}

void Watch::queue_in(Pipeline& pipeline, const Transaction& transaction) const {
  static const std::string compare_setting = failing_unless("coalesce(current_setting($1, true), '') = $2");
  if (stamps_.empty()) return;
  transaction.on_pinned_path(pipeline, [&] {
    for (const auto& [name, value] : settings_)
      pipeline.queue_recurring(compare_setting, {name, value}, {.on_failure = throw_if_changed});
    queue_quickest_proof(pipeline, transaction.connection().backend());
  });
}

void Watch::queue_quickest_proof(Pipeline& pipeline, Backend& backend) const {
  static const std::string compare_stamps = failing_unless(fmt::format(has_same_stamps, stamp_of_relation));
  std::vector<std::string> each_id;
  std::vector<std::string> each_stamp;
  for (const auto& [id, stamp] : stamps_) {
    each_id.push_back(id);
    each_stamp.push_back(stamp);
  }
  const std::string ids = array_of(each_id);
  const std::string stamps = array_of(each_stamp);
  const auto queue_stamps = [&] {
    pipeline.queue_recurring(compare_stamps, {ids, stamps}, {.on_failure = throw_if_changed});
  };
  if (!backend.is_direct || (backend.watched.size() == most_marks && !backend.watched.contains(ids)))
    return queue_stamps();

  Backend::Watched& watched = backend.watched[ids];
  const Backend::Watched before = std::exchange(watched, {Clock::now(), stamps});
  if (watched.last_used > before.last_used + longest_pause) return queue_stamps();
  const auto mark = std::make_shared<std::string>(before.stamps == stamps ? before.mark : "");
  const auto note = [mark](Result result) { *mark = PQgetvalue(result.get(), 0, 1); };
  pipeline.queue_recurring(select_mark_of(stamps_), {*mark}, {.on_result = note, .on_failure = throw_if_changed});
  if (mark->empty()) queue_stamps();
  pipeline.then([&watched, mark] { watched.mark = *mark; });
}

}  // namespace database
