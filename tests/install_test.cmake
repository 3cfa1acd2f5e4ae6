# Installs the build in BUILD under a temporary prefix, and asks the demo a question from there.
set(prefix "${BUILD}/a temporary prefix")
file(REMOVE_RECURSE ${prefix})
# Naming the one component keeps this from overwriting the manifest of a real installation.
execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD} --prefix ${prefix} --component Unspecified
                COMMAND_ERROR_IS_FATAL ANY)

foreach(file mcp-readonly-sql/catalog.schema.json mcp-readonly-sql/sql/demo_shop.sql doc/mcp-readonly-sql/copyright
             doc/mcp-readonly-sql/docs/install.md)
  if(NOT EXISTS ${prefix}/share/${file})
    message(SEND_ERROR "share/${file} was not installed")
  endif()
endforeach()

set(ENV{TENANT_ID} 1)
foreach(catalog "" "--catalog;${prefix}/share/mcp-readonly-sql/catalog.yaml")
  execute_process(COMMAND ${prefix}/bin/mcp-readonly-sql query --demo --json ${catalog} "SELECT count(*) FROM orders"
                  WORKING_DIRECTORY / OUTPUT_VARIABLE result COMMAND_ERROR_IS_FATAL ANY)
  string(JSON orders GET ${result} rows 0 count)
  if(NOT orders EQUAL 800)
    message(SEND_ERROR "The installed demo answered ${result}")
  endif()
endforeach()
file(REMOVE_RECURSE ${prefix})
