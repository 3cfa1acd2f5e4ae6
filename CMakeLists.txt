cmake_minimum_required(VERSION 3.25)
project(mcp-readonly-sql VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "An MCP server that answers from PostgreSQL, and only reads")

include(cmake/Toolchain.cmake)
include(cmake/System.cmake)
include(cmake/Libraries.cmake)
include(cmake/Layers.cmake)
include(cmake/Archives.cmake)
include(CTest)

add_layer(base USES fmt::fmt nlohmann_json::nlohmann_json
          PRIVATE Boost::headers CURL::libcurl OpenSSL::SSL rapidjson spdlog::spdlog stemmer Threads::Threads
                  utf8proc utfcpp yaml-cpp)
add_layer(policy USES base PRIVATE pg_query rapidjson)
add_layer(protocol USES base PRIVATE Boost::headers OpenSSL::Crypto rapidjson Threads::Threads)
add_layer(server/database USES policy PRIVATE pqxx PostgreSQL::PostgreSQL OpenSSL::SSL rapidjson)
add_layer(server/settings USES policy)
add_layer(server/audit USES database settings PRIVATE spdlog::spdlog)
add_layer(server/service USES audit)
add_layer(server/actions USES service PRIVATE OpenSSL::Crypto)
add_layer(server/agent USES service)
add_layer(server/api USES agent actions protocol PRIVATE OpenSSL::Crypto OpenSSL::SSL)
add_layer(server/admin USES actions)
add_layer(server/demo USES admin PRIVATE PostgreSQL::PostgreSQL)
add_layer(server/cli USES api demo PRIVATE rapidjson spdlog::spdlog)
target_compile_definitions(api PUBLIC PROGRAM_VERSION="${PROJECT_VERSION}")
embed(admin sql/action_ledger.sql)
embed(demo sql/demo_shop.sql sql/demo_records.sql)
embed(cli catalog.yaml sql/audit_events.sql)
file(GLOB page CONFIGURE_DEPENDS server/agent/page/*)
list(FILTER page INCLUDE REGEX "\\.(css|html|js|svg)$")
embed_table(agent page ${page} ${CHART_JS} ${MARKED_JS})

add_executable(mcp-readonly-sql server/cli/main.cpp)
if(LINK_ARCHIVES)
  link_archives(mcp-readonly-sql)
endif()
target_link_libraries(mcp-readonly-sql PRIVATE cli CLI11::CLI11)
link_to_system(mcp-readonly-sql)
target_link_options(mcp-readonly-sql PRIVATE ${PROGRAM_LINK_OPTIONS})  # From a toolchain file of packaging/.
optimise_lightly(settings actions agent api admin demo cli mcp-readonly-sql)
compile_alone_in_dev(service actions agent admin cli)

include(cmake/Package.cmake)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
if(BUILD_TESTING OR FUZZ)
  add_subdirectory(tests/fuzz)
endif()

include(cmake/Tidy.cmake)
