find_package(Catch2 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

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

# A test for each folder, which picks the test cases by their files. Each starts a PostgreSQL of its own.
function(add_folder_test folder)
  file(GLOB files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${folder}/*_test.cpp)
  list(TRANSFORM files REPLACE "(.*)\\.cpp" "[#\\1]~[.]")
  list(JOIN files "," filter)
  if(Catch2_VERSION VERSION_LESS 3)
    set(if_none_match NoTests)
  else()
    set(if_none_match UnmatchedTestSpec)
  endif()
  add_test(NAME ${folder} COMMAND tests --filenames-as-tags --warn ${if_none_match} ${filter})
endfunction()

file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  add_folder_test(${folder})
endforeach()
# The longest start first.
set_tests_properties(policy faults agent actions PROPERTIES COST 100)

add_executable(benchmark benchmark/main.cpp)
target_link_libraries(benchmark PRIVATE support paths)
add_dependencies(benchmark mcp-readonly-sql)
add_executable(metrics_benchmark benchmark/metrics.cpp)
target_link_libraries(metrics_benchmark PRIVATE support paths)
