// Facts about the database are kept with a digest of the rows that they were read from. The database can then prove
// that they still hold, in the same round trip as a statement that relies on them.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "policy/catalog/names.h"
#include "server/database/connection/transaction.h"
#include "server/database/inspect/fresh.h"
#include "server/database/inspect/types.h"
#include "server/database/inspect/watch.h"

namespace database {

enum class Proving { always, if_it_had_rows, never };

// A brief reading leaves out what few statements need and takes long to plan.
enum class Extent { brief, full };

struct FactQuery {
  std::string sql;  // If it can be about several subjects, each row has a `subject`. No two rows are alike.
  Parameters parameters;
  Proving proving = Proving::always;
  bool only_in_full = false;
  std::string brief_sql;  // If set, it is quicker to plan, and gives the same rows wherever a brief reading will do.
};

// The rows about one subject, for each query.
using Answers = std::vector<std::vector<Row>>;

// Three parameters, of schemas, names and subjects, for unnest($1::name[], $2::name[], $3::text[]).
Parameters subject_arrays(const std::vector<policy::Name>& names);

// What was read about one subject.
struct Reading {
  policy::Name subject;
  Extent extent = Extent::full;
  std::shared_ptr<const void> facts;
  TypesById types;  // Those that came with the facts, apart from the built-in ones.
  std::vector<std::int64_t> digests;
  Stamps stamps;
  Moment read_at;
  mutable std::atomic<Moment> proved_at;
};

// One section of the schema cache, for one kind of facts: how they are asked for, and what is held of them.
// Thread-safe.
class Section {
 public:
  using Ask = std::function<std::vector<FactQuery>(const std::vector<policy::Name>& subjects)>;
  // Fills in the reading's facts and types. If a brief one will not do, it leaves the facts null.
  using Read = std::function<void(const Answers&, Reading&)>;

  // Past its capacity it forgets everything, which bounds a section whose subjects callers choose.
  Section(Ask ask, Read read, std::size_t capacity = SIZE_MAX)
      : ask_(std::move(ask)), read_(std::move(read)), capacity_(capacity) {}

  std::vector<FactQuery> queries_about(const std::vector<policy::Name>& subjects) const { return ask_(subjects); }
  std::shared_ptr<const Reading> find(const policy::Name& subject) const;

  // The first fills `answers` when the pipeline runs, for the second to take.
  void queue_reading(Pipeline& pipeline, const std::vector<policy::Name>& subjects, Extent extent,
                     Answers& answers) const;
  void keep(const std::vector<policy::Name>& subjects, Extent extent, const Answers& answers, Moment asked_at);

 private:
  struct Hash {
    std::size_t operator()(const policy::Name& name) const;
  };

  const Ask ask_;
  const Read read_;
  const std::size_t capacity_;
  mutable std::mutex mutex_;
  std::unordered_map<policy::Name, std::shared_ptr<const Reading>, Hash> readings_;
};

// The readings that are too old to rely on unless the database confirms them.
class Proof {
 public:
  void add(const Section& section, std::shared_ptr<const Reading> reading);
  bool is_empty() const { return readings_.empty(); }

  // The proof must outlive the pipeline.
  void queue_in(Pipeline& pipeline, const Transaction& transaction) const;

 private:
  std::unordered_map<const Section*, std::vector<std::shared_ptr<const Reading>>> readings_;
};

}  // namespace database
