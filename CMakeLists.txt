cmake_minimum_required(VERSION 3.25)
project(mcp-readonly-sql VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "An MCP server that answers from PostgreSQL, and only reads")

include(cmake/Toolchain.cmake)
include(cmake/Libraries.cmake)
include(cmake/Layers.cmake)
include(CTest)

add_layer(policy USES fmt::fmt PRIVATE pg_query yaml-cpp rapidjson Threads::Threads)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
