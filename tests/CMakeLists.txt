find_package(Catch2 REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(support OBJECT ${support})
target_link_libraries(support PUBLIC cli PostgreSQL::PostgreSQL)
target_compile_definitions(support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}" PROGRAM="$<TARGET_FILE:mcp-readonly-sql>")
target_compile_options(support PUBLIC -O0 -U_FORTIFY_SOURCE)  # Tests take far longer to optimise than to run.

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp agent/scripted_gateway.cpp)
add_executable(tests ${sources})
target_link_libraries(tests PRIVATE support PkgConfig::httplib Catch2::Catch2WithMain)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)  # With GCC, these would cost ccache its hits.
  target_precompile_headers(tests PRIVATE support/catch.h <nlohmann/json.hpp> <filesystem> <thread>)
endif()
add_dependencies(tests mcp-readonly-sql)
add_test(NAME tests COMMAND tests)

add_executable(benchmark benchmark/main.cpp)
target_link_libraries(benchmark PRIVATE support)
add_dependencies(benchmark mcp-readonly-sql)
