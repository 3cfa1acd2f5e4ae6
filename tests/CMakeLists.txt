find_package(Catch2 REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp generator/*.cpp)
add_library(support OBJECT ${support})
group_by_folder(support)
target_link_libraries(support PUBLIC cli PostgreSQL::PostgreSQL)
# In a file of their own, so that no other depends on where the project lies.
add_library(paths OBJECT paths.cpp)
target_link_libraries(paths PRIVATE base)
target_compile_definitions(paths PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}" PROGRAM="$<TARGET_FILE:mcp-readonly-sql>")
target_compile_options(support PUBLIC -O0 -U_FORTIFY_SOURCE)  # Tests take far longer to optimise than to run.

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp agent/scripted_gateway.cpp)
add_executable(tests ${sources})
group_by_folder(tests)
target_link_libraries(tests PRIVATE support paths PkgConfig::httplib Catch2::Catch2WithMain)
add_dependencies(tests mcp-readonly-sql)
add_test(NAME tests COMMAND tests)

add_executable(benchmark benchmark/main.cpp)
target_link_libraries(benchmark PRIVATE support paths)
add_dependencies(benchmark mcp-readonly-sql)
