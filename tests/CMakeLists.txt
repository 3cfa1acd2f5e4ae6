find_package(Catch2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp support/*.cpp agent/scripted_gateway.cpp)
add_executable(tests ${sources})
target_link_libraries(tests PRIVATE cli PkgConfig::httplib PostgreSQL::PostgreSQL Catch2::Catch2WithMain)
target_compile_definitions(tests PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}" PROGRAM="$<TARGET_FILE:mcp-readonly-sql>")
target_compile_options(tests PRIVATE -O0)  # Tests take far longer to optimise than to run.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)  # With GCC, these would cost ccache its hits.
  target_precompile_headers(tests PRIVATE support/catch.h <nlohmann/json.hpp> <filesystem> <thread>)
endif()
add_dependencies(tests mcp-readonly-sql)
add_test(NAME tests COMMAND tests)
