# The toolchain of the Windows program, on the libraries of `packaging/build-libraries windows-x64`.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
# Here the stack protector has a library of its own, which the flag links.
set(PROGRAM_LINK_OPTIONS -fstack-protector-strong -static -s LINKER:--gc-sections,--no-insert-timestamp)

set(prefix ${CMAKE_CURRENT_LIST_DIR}/../build-release/windows-x64/prefix)
set(CMAKE_PREFIX_PATH ${prefix} /usr /usr/lib/x86_64-linux-gnu/cmake)

# The libraries that are all headers are the machine's own. Linux's headers lie beside them, so they are reached by links.
foreach(library boost CLI nlohmann rapidjson utf8cpp)
  file(CREATE_LINK /usr/include/${library} ${prefix}/include/${library} SYMBOLIC)
endforeach()
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${prefix}/include)
