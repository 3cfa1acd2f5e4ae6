# The nearest that Linux comes to a build for macOS: Clang, libc++ and plain POSIX, on the libraries of
# `packaging/build-libraries clang`.
set(CMAKE_CXX_COMPILER clang++-19)
# RapidJSON 1.1 has a member that is never used, and that Clang 19 would refuse if it read it.
set(CMAKE_CXX_FLAGS_INIT "-stdlib=libc++ -fdelayed-template-parsing -Wno-delayed-template-parsing-in-cxx20")
set(CMAKE_PREFIX_PATH ${CMAKE_CURRENT_LIST_DIR}/../build-release/clang/prefix)
set(PLAIN_POSIX ON)
