# `cmake --install`, and a Debian package from `cpack`. The program reads none of the other files: the demo is built in.
include(GNUInstallDirs)
set(data_folder ${CMAKE_INSTALL_DATADIR}/${PROJECT_NAME})

install(TARGETS mcp-readonly-sql)
install(FILES catalog.yaml docs/catalog.schema.json DESTINATION ${data_folder})
install(DIRECTORY sql DESTINATION ${data_folder})
install(DIRECTORY docs TYPE DOC)
install(FILES docs/operations/mcp-readonly-sql.service DESTINATION lib/systemd/system)
install(FILES README.md CHANGELOG.md TYPE DOC OPTIONAL)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mcp-readonly-sql authors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "Lets an AI assistant query the views listed in a catalog, with validated SQL,
limits and an audit trail. Only the demo needs PostgreSQL on the same machine.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS postgresql)
# Or the package's folders would take their modes from the builder's umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)

if(BUILD_TESTING)
  add_test(NAME install COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR}
                                -P ${PROJECT_SOURCE_DIR}/tests/install_test.cmake)
endif()
