// A policy that has just been switched off must not be relied on even once, so each call proves that its relations are
// as they were read. Their stamps show that. A mark shows more cheaply that nothing has happened to them since a
// connection last compared those.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "server/database/connection/transaction.h"

namespace database {

// Relations by their ids, each with a digest of what decides whose rows it gives. Two readings may disagree.
using Stamps = std::set<std::pair<std::string, std::string>>;

// Thrown out of a pipeline whose proof failed. Nothing that was queued after the proof has run.
struct FactsChanged : std::exception {};

// The start of a SELECT, and its Step::on_failure.
std::string failing_unless(std::string_view condition);
void throw_if_changed(SqlFailure& failure);

class Watch {
 public:
  void add(const Stamps& stamps) { stamps_.insert(stamps.begin(), stamps.end()); }
  // Each session has its own value: ALTER ROLE reaches only those that begin later.
  void add_setting(const std::string& name, const std::string& value) { settings_[name] = value; }
  // For after the statement is parsed, which has locked its relations against any further change.
  void queue_in(Pipeline& pipeline, const Transaction& transaction) const;

 private:
  void queue_quickest_proof(Pipeline& pipeline, Backend& backend) const;

  Stamps stamps_;
  std::map<std::string, std::string> settings_;
};

}  // namespace database
