#include "policy/validate/lookup_plan.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/builtins/allowlists.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

class Planner {
 public:
  Planner(const Statement& statement, const Catalog& catalog, const DatabaseFacts& database,
          std::vector<Extension> extensions, std::vector<std::string> first_schemas)
      : statement_(statement),
        catalog_(catalog),
        database_(database),
        extensions_(std::move(extensions)),
        schemas_(std::move(first_schemas)) {}

  LookupPlan plan() {
    for (const RelationUse& relation : statement_.relations) {
      if (!(*relation.node)["schemaname"]) qualify(relation.node->location(), relation.view->id.schema);
    }
    for (const Use& type : statement_.types) plan_type(type);
    for (const Use& type : statement_.search_configurations) {
      if (type.name.schema.empty()) qualify(type.location, "pg_catalog");
    }
    choose_schemas();
    for (const Use& function : statement_.functions) plan_function(function);
    for (const Use& op : statement_.operators) check_operator(op);
    if (statement_.has_json_syntax) {
      for (const std::string_view keyword : json_keywords()) {
        refuse_users_overload({{.name = std::string(keyword)}}, outside().functions, catalog_.allow.functions);
      }
    }

    plan_.search_path = search_path_of(schemas_);
    plan_.schemas = schemas_;
    return std::move(plan_);
  }

 private:
  const OutsideFacts& outside() const {
    static const OutsideFacts none;
    return database_.outside ? *database_.outside : none;
  }

  void qualify(int location, const std::string& schema) {
    if (location < 0) throw Error(Code::statement_blocked, "The statement holds a name that cannot be placed.");
    plan_.insertions.push_back(schema_before(location, schema));
  }

  void use_extensions_of(const Name& id, const std::vector<AllowedFacts>& allowed) {
    for (const AllowedFacts& facts : allowed) {
      if (facts.id != id) continue;
      for (const Extension& extension : facts.extensions) base::add_once(extensions_, extension);
    }
  }

  void add_column_types(const Name& written, const ViewFacts& view, std::vector<Name>& found) {
    for (const ColumnFacts& column : view.columns) {
      const Name* id = own_type_named(written, column);
      if (id == nullptr || base::contains(found, *id)) continue;
      found.push_back(*id);
      for (const Extension& extension : column.type->extensions) base::add_once(extensions_, extension);
    }
  }

  // A type that a column has: of the statement's own views, or else of another listed one.
  std::optional<Name> column_type(const Use& type) {
    std::vector<Name> found;
    for (const View* view : views_) add_column_types(type.name, *database_.views.at(view), found);
    if (found.empty()) {
      for (const auto& [view, facts] : database_.views) add_column_types(type.name, *facts, found);
    }
    if (found.size() > 1) {
      refuse(type, fmt::format("Several types are named {}.", quote_name(type.name)),
             fmt::format("Add the schema, as in {}.", quote_name(found.front())));
    }
    return found.empty() ? std::nullopt : std::optional(found.front());
  }

  void plan_type(const Use& type) {
    std::optional<Name> id = allowed_type(type.name, catalog_);
    if (!id) id = column_type(type);
    if (!id) {
      refuse(
          type, fmt::format("The type {} is not allowed.", quote_name(type.name)),
          "Use a built-in data type, such as text, numeric, date or timestamptz, or a type that describe_view shows.");
    }
    use_extensions_of(*id, outside().allowed_types);
    if (type.name.schema.empty()) qualify(type.location, id->schema);
  }

  void choose_schemas() {
    for (const Use& function : statement_.functions) {
      use_extensions_of(*allowed_function(function.name, catalog_), outside().allowed_functions);
    }
    for (const Extension& extension : extensions_) {
      // PostgreSQL would skip the schema without a word, and compare citext as text.
      if (!extension.usable) {
        throw Error(Code::permission_denied,
                    fmt::format("The statement uses a type of the extension {}, whose operators cannot be reached.",
                                extension.name),
                    "Leave that column out. An administrator can grant USAGE on the extension's schema.");
      }
      base::add_once(schemas_, extension.schema);
    }
    for (const Name& allowed : catalog_.allow.operators) {
      const auto is_allowed = [&](const Use& op) { return op.name == Name{.name = allowed.name}; };
      if (std::ranges::any_of(statement_.operators, is_allowed)) base::add_once(schemas_, allowed.schema);
    }
    std::erase(schemas_, "pg_catalog");
  }

  bool extension_in_use_defines(const Overloads& overloads, const Name& name) const {
    return any_overload(overloads, name.name, [&](const Overload& overload) {
      return (name.schema.empty() || name.schema == overload.schema) &&
             std::ranges::find(extensions_, overload.extension, &Extension::name) != extensions_.end();
    });
  }

  void refuse_users_overload(const Use& use, const Overloads& overloads, const std::vector<Name>& allowed) const {
    const bool is_shadowed = any_overload(overloads, use.name.name, [&](const Overload& overload) {
      return overload.extension.empty() && base::contains(schemas_, overload.schema) &&
             !base::contains(allowed, Name{overload.schema, use.name.name});
    });
    if (is_shadowed) {
      refuse(use, fmt::format("{} could mean an overload that is not allowed.", use.name.name),
             "Leave out the columns of an extension's type, or ask an administrator to move the overload out of the "
             "extension's schema.");
    }
  }

  void plan_function(const Use& function) {
    if (!function.name.schema.empty()) return;
    if (extension_in_use_defines(outside().functions, function.name) &&
        is_builtin(function.name, builtin_functions())) {
      refuse_users_overload(function, outside().functions, catalog_.allow.functions);
    } else {
      qualify(function.location, allowed_function(function.name, catalog_)->schema);
    }
  }

  void check_operator(const Use& op) const {
    const bool is_listed =
        std::ranges::any_of(catalog_.allow.operators, [&](const Name& allowed) { return op.name.may_mean(allowed); });
    if (!is_builtin(op.name, builtin_operators()) && !is_listed &&
        !extension_in_use_defines(outside().operators, op.name)) {
      refuse(op, fmt::format("The operator {} is not allowed.", op.name.name),
             "Use PostgreSQL's own operators. Any other needs allow.operators in the catalog.");
    }
    if (op.name.schema != "pg_catalog") refuse_users_overload(op, outside().operators, catalog_.allow.operators);
  }

  [[noreturn]] void refuse(const Use& use, std::string message, std::string hint) const {
    throw Error(Code::function_not_allowed, std::move(message), std::move(hint),
                statement_.tree->position(use.location));
  }

  const Statement& statement_;
  const Catalog& catalog_;
  const DatabaseFacts& database_;
  const std::vector<const View*> views_ = statement_.views();
  std::vector<Extension> extensions_;
  std::vector<std::string> schemas_;
  LookupPlan plan_;
};

}  // namespace

LookupPlan plan_lookups(const Statement& statement, const Resolution& resolution, const Catalog& catalog,
                        const DatabaseFacts& database, std::vector<std::string> first_schemas) {
  return Planner(statement, catalog, database, resolution.extensions(), std::move(first_schemas)).plan();
}

std::string search_path_of(const std::vector<std::string>& schemas) {
  std::string path = "pg_catalog, ";
  for (const std::string& schema : schemas) path += quote_identifier(schema) + ", ";
  return path + "pg_temp";
}

bool views_call_pathless_function(const Statement& statement, const DatabaseFacts& database) {
  return std::ranges::any_of(statement.relations, [&](const RelationUse& relation) {
    const ViewFacts& facts = *database.views.at(relation.view);
    return !facts.pathless_functions.empty() || (facts.governed && facts.governed->needs_role_path);
  });
}

bool calls_pathless_function(const Statement& statement, const DatabaseFacts& database) {
  if (views_call_pathless_function(statement, database)) return true;
  return database.outside && std::ranges::any_of(database.outside->pathless, [&](const Name& id) {
           const auto is_it = [&](const Use& use) { return use.name.may_mean(id); };
           return std::ranges::any_of(statement.functions, is_it) || std::ranges::any_of(statement.operators, is_it);
         });
}

bool needs_outside_facts(const Catalog& catalog, const DatabaseFacts& database) {
  for (const auto& [view, facts] : database.views) {
    if (!facts->pathless_functions.empty()) return true;
    for (const ColumnFacts& column : facts->columns) {
      if (!column.type->extensions.empty()) return true;
    }
  }
  return !catalog.allow.functions.empty() || !catalog.allow.types.empty() || !catalog.allow.operators.empty();
}

}  // namespace policy
