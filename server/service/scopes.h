#pragma once

namespace service::scope {

constexpr const char* list_views = "sql:list_views";
constexpr const char* describe_view = "sql:describe_view";
constexpr const char* read = "sql:read";
constexpr const char* act = "sql:act";

}  // namespace service::scope
