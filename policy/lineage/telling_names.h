// What the names that applications give their tables and columns say of whose the rows are.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace policy {

// Of a name that tenants' columns often have, such as org_id or "tenantId". The likeliest has the lowest.
std::optional<std::size_t> rank_as_owner(const std::string& column);

// Those, and such as tenant_slug and owner_org_id.
bool names_an_owner(const std::string& column);

// As "shopId" and from_shop_id are of shop_id.
bool is_spelling_of(const std::string& column, const std::string& known);

// Whether a setting or a claim holds a person, as app.user_id and sub do.
bool names_a_person(const std::string& setting);

// Whether it turns something on, as app.is_admin and app.bypass_rls do.
bool names_a_switch(const std::string& setting);

// Whether a table's name says that it lists organisations; and those, people or their files.
bool names_owners(const std::string& table);
bool names_private_rows(const std::string& table);

// The one of `columns` that says which table this id is of, as record_type does for record_id. Empty if there is none.
std::string type_column_of(const std::string& id, const std::set<std::string>& columns);

// As the first word of stripe_customer_id does.
bool names_another_system(const std::string& word);

// The names, with their words run together, of the tables that this column of `table` may point at.
std::vector<std::string> tables_named_by(const std::string& column, const std::string& table);

// A regular expression that matches, without regard to case, every column's name that the above make anything of.
std::string pattern_of_telling_columns();

}  // namespace policy
