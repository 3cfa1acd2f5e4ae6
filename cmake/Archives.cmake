# Loading shared libraries is a third of the time to a first answer. With this option the program takes in all of them
# but libpq, OpenSSL and libcurl, which stay shared, and so get the system's security updates.
option(LINK_ARCHIVES "Link the program with the static libraries of Debian" OFF)

function(link_archives program)
  # They come first and whole, so that the linker has no use for the shared libraries that the layers name.
  foreach(library pqxx stemmer utf8proc yaml-cpp)
    find_library(${library}_ARCHIVE lib${library}.a REQUIRED)
    target_link_libraries(${program} PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${${library}_ARCHIVE}>)
  endforeach()
  target_sources(${program} PRIVATE packaging/curl_on_demand.cpp packaging/fmt_and_spdlog.cpp)
  target_link_libraries(${program} PRIVATE CURL::libcurl spdlog::spdlog)
  # Hidden, since libpg_query has functions of the same names as libpq and libc.
  target_link_options(${program} PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed,--exclude-libs,ALL,--gc-sections,-z,pack-relative-relocs)

  add_test(NAME archives COMMAND ldd $<TARGET_FILE:${program}>)
  set_tests_properties(archives PROPERTIES PASS_REGULAR_EXPRESSION libpq
                       FAIL_REGULAR_EXPRESSION "libcurl|libstdc|libpg_query|libstemmer|libutf8proc")
endfunction()
