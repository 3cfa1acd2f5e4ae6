# scripts/fuzz builds these as libFuzzer's programs. Any other build only compiles them, for its warnings and linter.
function(add_fuzz_target name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  if(FUZZ)
    add_executable(fuzz_${name} ${name}_fuzz.cpp ${ARG_SOURCES})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}_fuzz.cpp)
    target_compile_options(fuzz_${name} PRIVATE -O0 -U_FORTIFY_SOURCE)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${ARG_USES})
endfunction()

add_fuzz_target(catalog USES settings)
add_fuzz_target(framing USES protocol)
file(GLOB generator CONFIGURE_DEPENDS ../generator/statement_generator*.cpp ../generator/statement_grammar.cpp)
add_fuzz_target(validator USES policy SOURCES ${generator})
# Two files of the database layer, so that the rest of it need not be built.
add_fuzz_target(values USES policy rapidjson nlohmann_json::nlohmann_json
                SOURCES ../../server/database/execute/values.cpp ../../server/database/execute/json_value.cpp)
