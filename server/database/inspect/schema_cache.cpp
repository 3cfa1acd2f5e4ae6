#include "server/database/inspect/schema_cache.h"

#include <set>

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/secrecy/protection.h"
#include "policy/validate/disguised_calls.h"
#include "policy/validate/lookup_plan.h"
#include "server/database/inspect/outside_facts.h"
#include "server/database/inspect/role_facts.h"
#include "server/database/inspect/view_facts.h"

namespace database {
namespace {

// Reading this many views along with the first one takes a few milliseconds.
constexpr std::size_t largest_small_catalog = 64;

bool has_column_of_type(const policy::DatabaseFacts& known, const policy::Name& type) {
  return std::ranges::any_of(known.views, [&](const auto& view) {
    return std::ranges::any_of(view.second->columns,
                               [&](const auto& column) { return own_type_named(type, column) != nullptr; });
  });
}

}  // namespace

Parameters name_arrays(const std::vector<policy::Name>& names) {
  Parameters arrays = subject_arrays(names);
  arrays.pop_back();
  return arrays;
}

// Takes facts from what is held, and notes which were missing or old.
class SchemaCache::Gathering {
 public:
  Gathering(const Connection& connection, Moment oldest)
      : release{.name = std::to_string(connection.server_version())}, oldest_(oldest) {
    known.facts.encoding = connection.encoding();
  }

  // Null if nothing is held.
  template <class Facts>
  std::shared_ptr<const Facts> take(Section& section, const policy::Name& subject = {}) {
    const std::shared_ptr<const Reading> reading = section.find(subject);
    const bool is_old = reading && (wants_sizes ? reading->read_at < oldest_ || reading->extent == Extent::brief
                                                : reading->proved_at.load() < oldest_);
    // The rules of several views may name one relation.
    if ((!reading || is_old) && noted_.emplace(&section, subject.schema, subject.name).second) {
      to_read[&section].push_back(subject);
      if (is_old) known.proof.add(section, reading);
    }
    lacks_some |= !reading;
    if (!reading) return nullptr;
    known.watch.add(reading->stamps);
    known.types.insert(reading->types.begin(), reading->types.end());
    return std::static_pointer_cast<const Facts>(reading->facts);
  }

  Moment oldest() const { return oldest_; }

  const policy::Name release;  // The subject of what is built in.
  Known known;
  Subjects to_read;
  std::unordered_map<const policy::View*, policy::DatabaseFacts> to_govern;  // Each with the facts behind it.
  bool lacks_some = false;
  bool wants_sizes = false;  // Proofs and brief readings leave them out.

 private:
  const Moment oldest_;
  std::set<std::tuple<const Section*, std::string, std::string>> noted_;
};

SchemaCache::SchemaCache(const policy::Catalog& catalog)
    : catalog_(catalog),
      tenant_names_{catalog.tenant ? catalog.tenant->setting : "", policy::tenant_columns_of(catalog), &catalog.views},
      views_(section_of_views(tenant_names_)),
      tenants_(section_of_tenants(catalog, tenant_names_)),
      type_users_(section_of_type_users()),
      outside_(section_of_outside(catalog.allow)),
      callables_(section_of_builtin_callables()),
      bypassing_(section_of_bypassing()),
      settings_(section_of_settings()),
      role_path_(section_of_role_path()) {}

std::optional<Known> SchemaCache::held_for(const policy::Statement& statement, const Connection& connection) {
  Gathering gathering(connection, oldest_trusted());
  gather_statement(statement, gathering);
  if (gathering.lacks_some) return std::nullopt;
  return std::move(gathering.known);
}

Known SchemaCache::read_for(Transaction& transaction, const policy::Statement& statement, Moment oldest) {
  return complete(transaction, oldest, [&](Gathering& gathering) { gather_statement(statement, gathering); });
}

policy::DatabaseFacts SchemaCache::facts_for(Transaction& transaction, const policy::Statement& statement) {
  return read_for(transaction, statement).facts;
}

policy::DatabaseFacts SchemaCache::facts_for(Transaction& transaction, const std::vector<const policy::View*>& views,
                                             Moment oldest) {
  const auto gather = [&](Gathering& gathering) {
    gathering.wants_sizes = true;
    gather_views(views, gathering);
    if (needs_outside_facts(catalog_, gathering.known.facts)) {
      gathering.known.facts.outside = gathering.take<policy::OutsideFacts>(outside_);
    }
  };
  return complete(transaction, oldest, gather).facts;
}

std::shared_ptr<const policy::OutsideFacts> SchemaCache::outside_facts(Transaction& transaction) {
  const auto gather = [&](Gathering& gathering) {
    gathering.known.facts.outside = gathering.take<policy::OutsideFacts>(outside_);
  };
  return complete(transaction, oldest_trusted(), gather).facts.outside;
}

policy::TenantFacts SchemaCache::tenant_facts(Transaction& transaction) {
  std::shared_ptr<const policy::TenantFacts> facts;
  complete(transaction, oldest_trusted(),
           [&](Gathering& gathering) { facts = gathering.take<policy::TenantFacts>(tenants_); });
  return *facts;
}

void SchemaCache::gather_views(const std::vector<const policy::View*>& views, Gathering& gathering) {
  std::unordered_set<const policy::View*> seen;
  for (const policy::View* view : views) {
    if (gathering.known.facts.views.contains(view) || !seen.insert(view).second) continue;
    if (auto facts = gather_view(*view, gathering)) gathering.known.facts.views.emplace(view, std::move(facts));
  }
}

std::shared_ptr<const policy::ViewFacts> SchemaCache::gather_view(const policy::View& view, Gathering& gathering) {
  return view.has_rules() ? gather_governed(view, gathering) : gathering.take<policy::ViewFacts>(views_, view.id);
}

// A verdict holds while the facts that it rests on are the same. Those are gathered all the same, to be proved.
void SchemaCache::gather_protection(const policy::View& view, Gathering& gathering) {
  std::shared_ptr<const Verdict> verdict = verdicts_.find(&view);
  const auto is_unchanged = [&](const Verdict::Input& input) { return input.gather(gathering) == input.facts; };
  if (!verdict || verdict->own != gathering.known.facts.views.at(&view) ||
      !std::ranges::all_of(verdict->inputs, is_unchanged))
    verdict = verdicts_.keep(&view, judge(view, gathering), Moment::max());
  gathering.known.facts.protections[&view] = verdict->protection;
}

// Where a fact is missing, an empty one stands in. All is then gathered again, once it has been read.
SchemaCache::Verdict SchemaCache::judge(const policy::View& view, Gathering& gathering) {
  using policy::View;
  Verdict verdict{.own = gathering.known.facts.views.at(&view)};
  const auto noted = [&](auto gather) -> const auto& {
    const auto facts = gather(gathering);
    static const typename decltype(facts)::element_type empty{};
    verdict.inputs.push_back({gather, facts});
    return facts ? *facts : empty;
  };
  const auto facts_of = [&](const View& entry) -> const policy::ViewFacts& {
    return noted([this, &entry](Gathering& into) { return gather_view(entry, into); });
  };
  const auto relation_of = [&](const View& entry) -> const policy::ViewFacts& {
    return noted([this, &entry](Gathering& into) { return into.take<policy::ViewFacts>(views_, entry.id); });
  };
  const policy::TenantFacts* tenants = nullptr;
  const auto tenant_facts = [&]() -> const policy::TenantFacts& {
    if (tenants == nullptr)
      tenants = &noted([this](Gathering& into) { return into.take<policy::TenantFacts>(tenants_); });
    return *tenants;
  };
  const auto setting = [&](const std::string& name) -> const std::string& {
    return noted([this, name](Gathering& into) {
      auto value = into.take<std::string>(settings_, {.name = name});
      if (value) into.known.watch.add_setting(name, *value);
      return value;
    });
  };
  verdict.protection = protection_of(view, *verdict.own, {catalog_, facts_of, relation_of, tenant_facts, setting});
  return verdict;
}

// What is read and proved is the facts of the relations behind it.
std::shared_ptr<const policy::ViewFacts> SchemaCache::gather_governed(const policy::View& view, Gathering& gathering) {
  policy::DatabaseFacts behind{.encoding = gathering.known.facts.encoding};
  for (const policy::View* relation : policy::relations_behind({&view})) {
    behind.views[relation] = gathering.take<policy::ViewFacts>(views_, relation->id);
  }
  if (std::ranges::any_of(behind.views, [](const auto& relation) { return !relation.second; })) return nullptr;
  if (needs_outside_facts(catalog_, behind)) {
    gathering.known.facts.outside = behind.outside = gathering.take<policy::OutsideFacts>(outside_);
  }
  auto facts = governed_.find(view, behind, gathering.oldest());
  if (facts) return facts;
  gathering.lacks_some = true;
  gathering.to_govern[&view] = std::move(behind);
  return nullptr;
}

void SchemaCache::gather_statement(const policy::Statement& statement, Gathering& gathering) {
  policy::DatabaseFacts& facts = gathering.known.facts;
  gather_views(statement.views(), gathering);
  const bool has_views = !gathering.lacks_some;
  // A policy that binds the role shows that it bypasses none.
  const auto binds_role = [](const auto& view) {
    return view.second->lineage && view.second->lineage->policy_reads_setting;
  };
  if (catalog_.tenant && has_views && std::ranges::none_of(facts.views, binds_role)) {
    const auto bypasses = gathering.take<bool>(bypassing_);
    gathering.known.role_bypasses_row_security = !bypasses || *bypasses;
  }
  if (has_views) {
    for (const policy::View* view : statement.views()) gather_protection(*view, gathering);
    gather_views(views_with_types_of(statement, gathering), gathering);
  }
  if (statement.has_rules || policy::has_dotted_name(*statement.select))
    facts.builtin_callables = gathering.take<std::unordered_set<std::string>>(callables_, gathering.release);
  if (needs_outside_facts(catalog_, facts)) facts.outside = gathering.take<policy::OutsideFacts>(outside_);
  if (has_views && calls_pathless_function(statement, facts)) {
    facts.role_path = gathering.take<std::vector<std::string>>(role_path_);
  }
}

// As for enum_range(NULL::mood), which reads no view. One view for each type is enough.
std::vector<const policy::View*> SchemaCache::views_with_types_of(const policy::Statement& statement,
                                                                  Gathering& gathering) {
  constexpr std::size_t most_types = 100;
  std::vector<policy::Name> wanted;
  for (const policy::Use& type : statement.types) {
    if (wanted.size() == most_types) break;
    if (allowed_type(type.name, catalog_) || has_column_of_type(gathering.known.facts, type.name)) continue;
    base::add_once(wanted, type.name);
  }
  std::vector<const policy::View*> views;
  std::set<TypeId> served;
  for (const policy::Name& name : wanted) {
    const auto users = gathering.take<std::vector<TypeUser>>(type_users_, name);
    if (!users) continue;
    for (const TypeUser& user : *users) {
      const std::vector<const policy::View*> listed = catalog_.views.named(user.relation);
      if (!listed.empty() && served.insert(user.type).second) views.push_back(listed.front());
    }
  }
  return views;
}

Known SchemaCache::complete(Transaction& transaction, Moment oldest, const std::function<void(Gathering&)>& gather) {
  while (true) {
    Gathering gathering(transaction.connection(), oldest);
    gather(gathering);
    if (!gathering.lacks_some && gathering.to_read.empty()) return std::move(gathering.known);
    if (gathering.to_read.empty() && !gathering.to_govern.empty()) {
      for (const auto& [view, behind] : gathering.to_govern) governed_.make(transaction, *view, behind, types_);
    } else {
      read(transaction, gathering);
    }
  }
}

void SchemaCache::read(Transaction& transaction, Gathering& gathering) {
  Connection& connection = transaction.connection();
  // Most first statements need no more than a brief reading, and the rest pay one round trip for it, once.
  const Extent extent = has_read_ || gathering.wants_sizes ? Extent::full : Extent::brief;
  Subjects& wanted = gathering.to_read;
  if (!has_read_in_full_) add_likely_needs(gathering, extent);
  const Moment now = Clock::now();
  std::unordered_map<Section*, Answers> answers;
  Pipeline pipeline(connection);
  transaction.begin_in(pipeline);
  transaction.on_pinned_path(pipeline, [&] {
    for (const auto& [section, subjects] : wanted) section->queue_reading(pipeline, subjects, extent, answers[section]);
  });
  transaction.end_in(pipeline);
  if (!has_read_ && transaction.only_reads()) {
    pipeline.await_no_further();
    pipeline.queue("DO $$BEGIN END$$");  // Loads PL/pgSQL for the cost gate, while we read the answers.
  }
  pipeline.run();

  for (const auto& [section, subjects] : wanted) section->keep(subjects, extent, answers[section], now);
  has_read_ = true;
  if (extent == Extent::full) has_read_in_full_ = true;
}

// So that later statements need no round trip for their facts.
void SchemaCache::add_likely_needs(Gathering& gathering, Extent extent) {
  const auto add = [&](Section& section, const policy::Name& subject) {
    if (!section.find(subject)) base::add_once(gathering.to_read[&section], subject);
  };
  if (extent == Extent::full) {
    if (catalog_.tenant) add(bypassing_, {});
    if (!tenant_names_.columns.empty()) add(tenants_, {});
    add(callables_, gathering.release);
    add(outside_, {});
    add(role_path_, {});
  }
  if (catalog_.views.size() > largest_small_catalog) return;
  for (const policy::View& view : catalog_.views) {
    for (const policy::View* relation : policy::relations_behind({&view})) add(views_, relation->id);
  }
}

}  // namespace database
