#include "server/database/inspect/section.h"

#include <fmt/core.h>

namespace database {
namespace {

// The digests of rows are combined by XOR, so that any set of subjects can be proved at once.
constexpr const char* digest_of_row = "hashtextextended(fact::text, 0)";

void queue_proof_of(const FactQuery& query, std::int64_t digest, Pipeline& pipeline) {
  Parameters parameters = query.parameters;
  parameters.emplace_back(std::to_string(digest));
  const std::string is_same = fmt::format("coalesce(bit_xor({}), 0) = ${}::bigint", digest_of_row, parameters.size());
  pipeline.queue(fmt::format("{} FROM ({}) fact", failing_unless(is_same), query.sql), parameters,
                 {.on_failure = throw_if_changed});
}

std::unordered_map<std::string, Answers> split_by_subject(const Answers& answers) {
  std::unordered_map<std::string, Answers> by_subject;
  for (std::size_t query = 0; query < answers.size(); ++query) {
    for (const Row& row : answers[query]) {
      by_subject.try_emplace(row.text("subject"), answers.size()).first->second[query].push_back(row);
    }
  }
  return by_subject;
}

}  // namespace

Parameters subject_arrays(const std::vector<policy::Name>& names) {
  std::vector<std::string> schemas;
  std::vector<std::string> bare_names;
  std::vector<std::string> subjects;
  for (const policy::Name& name : names) {
    schemas.push_back(name.schema);
    bare_names.push_back(name.name);
    subjects.push_back(quote_name(name));
  }
  return {array_of(schemas), array_of(bare_names), array_of(subjects)};
}

std::size_t Section::Hash::operator()(const policy::Name& name) const {
  return std::hash<std::string>()(name.schema) * 31 + std::hash<std::string>()(name.name);
}

std::shared_ptr<const Reading> Section::find(const policy::Name& subject) const {
  const std::lock_guard lock(mutex_);
  const auto found = readings_.find(subject);
  return found != readings_.end() ? found->second : nullptr;
}

void Section::queue_reading(Pipeline& pipeline, const std::vector<policy::Name>& subjects, Extent extent,
                            Answers& answers) const {
  const std::vector<FactQuery> queries = ask_(subjects);
  answers.resize(queries.size());
  for (std::size_t i = 0; i < queries.size(); ++i) {
    if (extent == Extent::brief && queries[i].only_in_full) continue;
    const bool is_brief = extent == Extent::brief && !queries[i].brief_sql.empty();
    const std::string& sql = is_brief ? queries[i].brief_sql : queries[i].sql;
    pipeline.queue(fmt::format("SELECT *, {} AS digest FROM ({}) fact", digest_of_row, sql), queries[i].parameters,
                   {.on_result = Pipeline::store_in(answers[i])});
  }
}

void Section::keep(const std::vector<policy::Name>& subjects, Extent extent, const Answers& answers, Moment asked_at) {
  std::unordered_map<std::string, Answers> by_subject;
  if (subjects.size() > 1) by_subject = split_by_subject(answers);
  std::vector<std::shared_ptr<const Reading>> readings;
  for (const policy::Name& subject : subjects) {
    const Answers& own =
        subjects.size() == 1 ? answers : by_subject.try_emplace(quote_name(subject), answers.size()).first->second;
    auto reading = std::make_shared<Reading>();
    reading->subject = subject;
    reading->extent = extent;
    reading->proved_at = reading->read_at = asked_at;
    for (const std::vector<Row>& rows : own) {
      std::int64_t& digest = reading->digests.emplace_back();
      for (const Row& row : rows) digest ^= row.number("digest");
    }
    read_(own, *reading);
    if (reading->facts) readings.push_back(std::move(reading));
  }
  const std::lock_guard lock(mutex_);
  if (readings_.size() > capacity_) readings_.clear();
  for (const auto& reading : readings) {
    std::shared_ptr<const Reading>& held = readings_[reading->subject];
    if (!held || held->read_at <= asked_at) held = reading;
  }
}

void Proof::add(const Section& section, std::shared_ptr<const Reading> reading) {
  readings_[&section].push_back(std::move(reading));
}

void Proof::queue_in(Pipeline& pipeline, const Transaction& transaction) const {
  if (is_empty()) return;
  transaction.on_pinned_path(pipeline, [&] {
    for (const auto& [section, readings] : readings_) {
      std::vector<policy::Name> subjects;
      for (const auto& reading : readings) subjects.push_back(reading->subject);
      const std::vector<FactQuery> queries = section->queries_about(subjects);
      for (std::size_t i = 0; i < queries.size(); ++i) {
        std::int64_t digest = 0;
        for (const auto& reading : readings) digest ^= reading->digests.at(i);
        const Proving proving = queries[i].proving;
        if (proving == Proving::always || (proving == Proving::if_it_had_rows && digest != 0))
          queue_proof_of(queries[i], digest, pipeline);
      }
    }
  });
  pipeline.then([this, asked_at = Clock::now()] {
    for (const auto& [section, readings] : readings_) {
      for (const auto& reading : readings) reading->proved_at = asked_at;
    }
  });
}

}  // namespace database
