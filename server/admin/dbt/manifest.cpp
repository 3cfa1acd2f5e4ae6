#include "server/admin/dbt/manifest.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/json_reader.h"
#include "base/text.h"
#include "base/yaml.h"

namespace admin {
namespace {

using base::member;
using base::text_at;
using Reference = std::vector<std::string>;

// The texts in quotes that follow the opening of a call, up to its end or its first keyword argument.
Reference quoted_arguments(std::string_view call) {
  call = call.substr(0, call.find_first_of(")="));
  Reference texts;
  for (std::size_t open = 0; (open = call.find_first_of("'\"", open)) != std::string_view::npos;) {
    const std::size_t close = std::min(call.find(call[open], open + 1), call.size());
    texts.emplace_back(call.substr(open + 1, close - open - 1));
    open = close + 1;
  }
  return texts;
}

Reference parse_reference(std::string_view text, const std::string& default_schema) {
  for (const std::string_view function : {"source(", "ref("}) {
    const std::size_t call = text.find(function);
    if (call == std::string_view::npos) continue;
    const Reference arguments = quoted_arguments(text.substr(call));
    if (arguments.empty()) return {};
    return function == "ref(" ? Reference{"ref", arguments.back()}
                              : Reference{"source", arguments[0], arguments.back()};
  }
  // The database's name may come first.
  if (std::ranges::count(text, '.') == 2) text.remove_prefix(text.find('.') + 1);
  const policy::Name name = policy::parse_name(base::trimmed(text)).value_or(policy::Name());
  return {"relation", name.schema.empty() ? default_schema : name.schema, name.name};
}

}  // namespace

DbtManifest::DbtManifest(const std::filesystem::path& file) : json_(std::make_shared<nlohmann::json>()) {
  constexpr std::size_t most_mebibytes = 512;
  const auto refuse = [&](const std::string& why) {
    return base::FileError(fmt::format(
        "{}: this is not a dbt manifest: {} `dbt parse` writes one to target/manifest.json", file.string(), why));
  };
  std::string text = base::read_file(file, most_mebibytes);
  if (text.starts_with("\uFEFF")) text.erase(0, 3);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) throw refuse("it is UTF-16, not UTF-8.");
  try {
    base::read_json(text, *json_, {.depth = 128, .values = text.size() + 1});
  } catch (const base::JsonError& error) {
    throw refuse(error.what());
  }
  const std::string schema = text_at(member(json(), "metadata"), "dbt_schema_version");
  if (schema.empty()) throw refuse("it has no metadata.dbt_schema_version.");
  if (schema.find("/manifest/") == std::string::npos) throw refuse("it is another of dbt's files.");
  if (!member(json(), "nodes").is_object()) throw refuse("it has no nodes.");
  for (const char* section : {"nodes", "sources"}) {
    for (const auto& [id, node] : member(json(), section).items()) add_model(id, node);
  }
}

void DbtManifest::add_model(const std::string& id, const nlohmann::json& node) {
  const std::string kind = text_at(node, "resource_type");
  if (!base::is_any_of(kind, {"model", "seed", "snapshot", "source"}) ||
      text_at(member(node, "config"), "materialized") == "ephemeral") {
    return;
  }
  const std::string name = text_at(node, "name");
  const std::string alias = text_at(node, kind == "source" ? "identifier" : "alias");
  const policy::Name relation{text_at(node, "schema"), alias.empty() ? name : alias};
  models_[id] = {relation, &node};
  ids_by_reference_.emplace(
      kind == "source" ? Reference{"source", text_at(node, "source_name"), name} : Reference{"ref", name}, id);
  ids_by_reference_.emplace(Reference{"relation", relation.schema, relation.name}, id);
}

const DbtManifest::Model* DbtManifest::model_named(const std::string& reference, const nlohmann::json& user) const {
  const Reference parsed = parse_reference(reference, text_at(user, "schema"));
  const auto [first, end] = ids_by_reference_.equal_range(parsed);
  if (first == end) return nullptr;
  if (std::next(first) == end || parsed[0] == "relation") return &models_.at(first->second);
  // Packages and versions can share a name.
  const nlohmann::json& used = member(member(user, "depends_on"), "nodes");
  const auto found =
      std::find_if(first, end, [&](const auto& entry) { return base::contains(used, nlohmann::json(entry.second)); });
  return found == end ? nullptr : &models_.at(found->second);
}

std::vector<const nlohmann::json*> parts_of(const nlohmann::json& value) {
  std::vector<const nlohmann::json*> parts;
  if (!value.is_structured()) return parts;
  parts.reserve(value.size());
  for (const nlohmann::json& part : value) parts.push_back(&part);
  return parts;
}

}  // namespace admin
