#include "policy/secrecy/same_ties.h"

#include "base/text.h"

namespace policy {
namespace {

bool is_plain_lookup(const Node& part) {
  const Node& select = part["subselect"];
  const auto is_basic = [](const Node& field) {
    return base::is_any_of(field.key(), {"targetList", "fromClause", "whereClause", "limitOption", "op"});
  };
  return part["testexpr"].is("ColumnRef") && part["subLinkType"].text() == "ANY_SUBLINK" && !part["operName"] &&
         std::ranges::all_of(select, is_basic) && select["fromClause"].size() == 1 &&
         select["fromClause"].at(0).is("RangeVar");
}

// Those that a condition equates with the tenant, or a join with one of these.
std::set<std::pair<std::size_t, std::string>> columns_equal_to_tenant(const Scans& scans) {
  std::set<std::pair<std::size_t, std::string>> equal;
  for (std::size_t i = 0; i < scans.all.size(); ++i) {
    for (const std::string& name : scans.all[i].equal_to_tenant) equal.emplace(i, name);
  }
  const auto is_equal = [&](const ScanColumn& column) { return equal.contains({column.scan, column.name}); };
  for (std::size_t known = 0; std::exchange(known, equal.size()) != equal.size();) {
    for (const Link& link : scans.links) {
      if (std::ranges::all_of(link.others, is_equal)) equal.emplace(link.restricted.scan, link.restricted.name);
    }
  }
  return equal;
}

std::set<std::size_t> scans_with_the_equality(const Node& part, const Listed& listed) {
  const TenantFacts& tenants = listed.around.tenant_facts();
  const std::string column = tenants.filter.column_equated_by(part).value();
  const auto equal = columns_equal_to_tenant(listed.scans());
  Scans strict = listed.scans();
  for (Scan& scan : strict.all) scan.reach = scan.reach == Reach::own ? Reach::own : Reach::all;
  const Reaches reaches(strict, tenants.columns);
  // An organisation's rows are taken to point at its own. A person's point at other people's.
  const bool follows_keys = tenants.columns.strongest_claim({column}) == Claim::certain;
  std::set<std::size_t> found;
  for (std::size_t i = 0; i < strict.all.size(); ++i) {
    const auto is_another_way = [&](const std::string& name) {
      return name != column && strict.all[i].signs->columns.contains(name);
    };
    if (equal.contains({i, column}) ||
        (follows_keys && !reaches.is_open(i) && std::ranges::none_of(tenants.columns.direct, is_another_way)))
      found.insert(i);
  }
  return found;
}

std::set<std::size_t> scans_with_the_tie(const Node& part, const Listed& listed, const Listed& its_entry) {
  if (!is_plain_lookup(part)) return scans_with_the_equality(part, listed);
  const Scans& scans = listed.scans();
  const Node& select = part["subselect"];
  const Lineage& searched = *its_entry.lineage_at(select["fromClause"].at(0));
  const std::set<std::size_t> kept = scans_with_the_tie(select["whereClause"], listed, its_entry);
  const auto is_what_it_finds = [&](const ScanColumn& column) {
    return kept.contains(column.scan) && searched.tables.contains(scans.all[column.scan].table) &&
           column.name == select["targetList"].at(0)["val"]["fields"].last_name();
  };
  std::set<std::size_t> found;
  for (const Link& link : scans.links) {
    if (link.restricted.name == part["testexpr"]["fields"].last_name() &&
        std::ranges::all_of(link.others, is_what_it_finds))
      found.insert(link.restricted.scan);
  }
  return found;
}

// Scans know a column by the name that its table gives it.
bool keeps_its_name(const Lineage& relation, std::string_view name) {
  const ColumnLineage* column = relation.column(name);
  return column != nullptr && column->is_only_its_origins &&
         std::ranges::count(column->origins, name, &ScanColumn::name) == std::ssize(column->origins);
}

bool is_plain_tie(const Node& part, const Lineage& relation, const Listed& its_entry) {
  if (!is_plain_lookup(part)) {
    const std::optional<std::string> column = its_entry.around.tenant_facts().filter.column_equated_by(part);
    return column && keeps_its_name(relation, *column);
  }
  const Node& select = part["subselect"];
  const Lineage* searched = its_entry.lineage_at(select["fromClause"].at(0));
  return keeps_its_name(relation, part["testexpr"]["fields"].last_name()) && searched != nullptr &&
         !searched->is_filtered && keeps_its_name(*searched, select["targetList"].at(0)["val"]["fields"].last_name()) &&
         is_plain_tie(select["whereClause"], *searched, its_entry);
}

}  // namespace

std::set<std::size_t> scans_that_keep(const Node& part, const Listed& listed, const Listed& its_entry) {
  const bool is_plain = its_entry.around.catalog.tenant && its_entry.facts.lineage &&
                        is_plain_tie(part, *its_entry.facts.lineage, its_entry);
  return is_plain ? scans_with_the_tie(part, listed, its_entry) : std::set<std::size_t>();
}

}  // namespace policy
