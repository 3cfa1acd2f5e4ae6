#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "policy/catalog/names.h"

namespace admin {

// The manifest.json that dbt writes into its target folder.
class DbtManifest {
 public:
  // Throws base::FileError when the file is no manifest.
  explicit DbtManifest(const std::filesystem::path& file);

  // The whole of it. Read it with base::member, as any part may be missing or of another type.
  const nlohmann::json& json() const { return *json_; }

  // The models, seeds, snapshots and sources that are relations in the database, by their unique_id.
  struct Model {
    policy::Name name;
    const nlohmann::json* node;
  };
  const std::map<std::string, Model>& models() const { return models_; }

  // The model that `user`, a node, means by ref('orders') or source('shop', 'orders'), or by its name in the
  // database; null if there is none.
  const Model* model_named(const std::string& reference, const nlohmann::json& user) const;

 private:
  void add_model(const std::string& id, const nlohmann::json& node);

  std::shared_ptr<nlohmann::json> json_;
  std::map<std::string, Model> models_;
  std::multimap<std::vector<std::string>, std::string> ids_by_reference_;  // As in {"ref", "orders"}.
};

// The items of a list or the values of an object; none for anything else.
std::vector<const nlohmann::json*> parts_of(const nlohmann::json& value);

}  // namespace admin
