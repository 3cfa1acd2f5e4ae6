set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# A slip in an index then stops the program, and does not read or write what lies beyond.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -D_GLIBCXX_ASSERTIONS -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2")

find_program(CCACHE ccache)
if(CCACHE)
  # With relative paths, every clone shares one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# Linking is much of the wait after an edit. What is shipped keeps the system's linker.
find_program(MOLD mold)
if(MOLD AND CMAKE_BUILD_TYPE STREQUAL Dev)
  add_link_options(-fuse-ld=mold)
endif()

option(UNITY "Compile several source files as one unit" ON)
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

option(WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${WARNINGS_AS_ERRORS})
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wno-missing-field-initializers -fstack-protector-strong)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # GCC 12 misreads std::string's operator+.
  add_compile_options($<$<CONFIG:Dev>:-Wno-maybe-uninitialized>)  # And at -Og, std::stop_source's constructor.
endif()
