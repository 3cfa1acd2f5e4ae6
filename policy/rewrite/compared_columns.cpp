#include "policy/rewrite/compared_columns.h"

#include <array>
#include <map>

#include "base/text.h"
#include "base/words.h"

namespace policy {

Family family_of(const ColumnFacts& column) {
  using enum Family;
  static const std::map<std::string_view, Family> builtin{{"smallint", integer},
                                                          {"integer", integer},
                                                          {"bigint", integer},
                                                          {"numeric", numeric},
                                                          {"real", floating},
                                                          {"double precision", floating},
                                                          {"text", text},
                                                          {"character varying", text},
                                                          {"character", text},
                                                          {"date", moment},
                                                          {"timestamp without time zone", moment},
                                                          {"timestamp with time zone", moment},
                                                          {"boolean", boolean},
                                                          {"uuid", other},
                                                          {"bytea", other},
                                                          {"inet", other}};
  const std::string_view type = column.type->base_name;
  if (const auto found = builtin.find(type); found != builtin.end()) return found->second;
  if (!column.type->enum_values.empty() && !type.ends_with("[]")) return enumeration;
  return type.ends_with(".citext") && !column.type->extensions.empty() ? text : none;
}

// `character` alone would mean one character.
std::string cast_to_type_of(const ColumnFacts& column) {
  return "::" + (column.type->base_name == "character" ? "pg_catalog.bpchar" : column.type->base_name);
}

bool is_key(const View& view, const ColumnFacts& column) {
  return view.mask_on(column.name) == nullptr && (column.storage.is_key || view.declares_key(column.name));
}

bool is_id(const View& view, const ColumnFacts& column) {
  const bool is_made_up = family_of(column) == Family::integer || column.type->base_name == "uuid" ||
                          base::Words(column.name).last() == "id";
  return is_made_up && is_key(view, column);
}

bool has_public_statistics(const View& view, const ColumnFacts& column) {
  return is_id(view, column) || (is_key(view, column) && has_only_comparisons(column));
}

Constants constants_for(const View& view, const ColumnFacts& column, const Protection& protection) {
  if (!protection.hides_rows()) return Constants::shown;
  const bool has_few_values = family_of(column) == Family::boolean || family_of(column) == Family::enumeration;
  const Storage& storage = column.storage;
  // How common a value is, among one patient's rows or in one tenant's partition, is a secret.
  const bool is_public = has_public_statistics(view, column) || (has_few_values && !storage.has_statistics_by_part);
  return storage.is_partition_key || (is_public && !storage.has_joint_statistics) ? Constants::shown
                                                                                  : Constants::hidden;
}

bool are_of_one_type(const ColumnFacts& a, const ColumnFacts& b) {
  const bool is_enum = family_of(a) == Family::enumeration;
  return family_of(a) != Family::none && !a.has_own_collation && !b.has_own_collation &&
         (is_enum ? a.type->base_name == b.type->base_name : widest_type_of(a) == widest_type_of(b));
}

bool has_only_comparisons(const ColumnFacts& column) {
  return base::contains(std::array{Family::integer, Family::numeric, Family::floating, Family::moment, Family::boolean},
                        family_of(column)) ||
         column.type->base_name == "uuid";
}

std::string widest_type_of(const ColumnFacts& column) {
  if (family_of(column) == Family::none || family_of(column) == Family::enumeration) return "";
  if (family_of(column) == Family::integer) return "bigint";
  return column.type->base_name == "character varying" ? "text" : cast_to_type_of(column).substr(2);
}

}  // namespace policy
