find_package(Threads REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(Boost CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL 7.84 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
if(NOT TARGET yaml-cpp)
  add_library(yaml-cpp ALIAS yaml-cpp::yaml-cpp)  # Its name from release 0.8 on.
endif()
# Otherwise Boost 1.74 uses std::result_of, which libc++ has removed, and later ones need Boost.Filesystem's library.
target_compile_definitions(Boost::headers INTERFACE $<$<CXX_COMPILER_ID:Clang>:BOOST_ASIO_HAS_STD_INVOKE_RESULT>
                                                    BOOST_PROCESS_USE_STD_FS)
# A static libpq must come before OpenSSL in the link.
target_link_libraries(PostgreSQL::PostgreSQL INTERFACE $<LINK_ONLY:OpenSSL::SSL>)

# For libraries that ship no usable CMake package. Without LIBRARY, it is made of headers alone.
function(find_plain_library target)
  cmake_parse_arguments(ARG "" "HEADER;LIBRARY" "" ${ARGN})
  add_library(${target} INTERFACE IMPORTED)
  find_path(${target}_HEADERS ${ARG_HEADER} REQUIRED)
  target_include_directories(${target} INTERFACE ${${target}_HEADERS})
  if(ARG_LIBRARY)
    find_library(${target}_LIBRARY ${ARG_LIBRARY} REQUIRED)
    target_link_libraries(${target} INTERFACE ${${target}_LIBRARY})
  endif()
endfunction()

find_plain_library(pqxx HEADER pqxx/pqxx LIBRARY pqxx)
find_plain_library(rapidjson HEADER rapidjson/reader.h)
find_plain_library(stemmer HEADER libstemmer.h LIBRARY stemmer)
find_plain_library(utf8proc HEADER utf8proc.h LIBRARY utf8proc)
target_compile_definitions(utf8proc INTERFACE $<$<PLATFORM_ID:Windows>:UTF8PROC_STATIC>)
find_plain_library(utfcpp HEADER utf8cpp/utf8.h)

# The one that `packaging/build-libraries parser` builds comes before the system's.
function(find_parser)
  set(own ${PROJECT_SOURCE_DIR}/build-release/parser/prefix)
  if(LINK_ARCHIVES)
    set(archive libpg_query.a)
  endif()
  find_path(headers pg_query.h HINTS ${own}/include NO_CACHE)
  find_library(library NAMES ${archive} pg_query HINTS ${own}/lib NO_CACHE)
  if(headers)
    file(STRINGS ${headers}/pg_query.h version REGEX "#define PG_VERSION_NUM")
  endif()
  if(NOT version MATCHES "([0-9]+)$" OR CMAKE_MATCH_1 LESS 170000)
    message(FATAL_ERROR "libpg_query 17 or later is needed. On Debian 12, run: packaging/build-libraries parser")
  endif()
  add_library(pg_query INTERFACE IMPORTED)
  target_include_directories(pg_query INTERFACE ${headers})
  target_link_libraries(pg_query INTERFACE ${library})
endfunction()

find_parser()

# For the chat page: the UMD builds of Chart.js 3 and marked 4.
find_file(CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js REQUIRED)
find_file(MARKED_JS marked.umd.min.js PATH_SUFFIXES share/javascript/marked REQUIRED)
