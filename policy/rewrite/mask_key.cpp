#include "policy/rewrite/mask_key.h"

#include <fmt/core.h>

#include <random>

namespace policy {
namespace {

std::string random_key() {
  std::random_device source;
  std::string key;
  while (key.size() < 32) key += static_cast<char>(source());
  return key;
}

// Values that compare as equal must be written alike.
std::string as_text(const ColumnFacts& column, const std::string& name) {
  if (column.type->base_name == "numeric") return fmt::format("pg_catalog.trim_scale({})::pg_catalog.text", name);
  if (column.type->base_name.ends_with(".citext")) return fmt::format("pg_catalog.lower({}::pg_catalog.text)", name);
  return name + "::pg_catalog.text";
}

}  // namespace

// As a JSON string: a setting that was not set reads as empty, which is no JSON, so nothing is hashed without a key.
std::string mask_key_of(const Catalog& catalog) {
  static const std::string drawn = random_key();
  std::string hex;
  for (const char byte : catalog.mask_key.empty() ? drawn : catalog.mask_key) {
    hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  }
  return '"' + hex + '"';
}

// SHA-256 of the key and the value, cut to 96 bits. What is cut off is what extending a digest would take.
std::string hash_of(const ColumnFacts& column, const std::string& reference) {
  return fmt::format(
      "pg_catalog.left(pg_catalog.encode(pg_catalog.sha256(pg_catalog.convert_to("
      "pg_catalog.current_setting('{}')::pg_catalog.json::pg_catalog.text OPERATOR(pg_catalog.||) {}, 'UTF8')), "
      "'hex'), {})",
      mask_key_setting, as_text(column, reference), token_digits);
}

}  // namespace policy
