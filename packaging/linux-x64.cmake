# The toolchain of the static Linux program, on the libraries of `packaging/build-libraries linux-x64`.
set(CMAKE_PREFIX_PATH ${CMAKE_CURRENT_LIST_DIR}/../build-release/linux-x64/prefix)
set(CMAKE_CXX_FLAGS_INIT "-DSTATIC_GLIBC -ffunction-sections -fdata-sections")
# Position-independent, so that its addresses are still random.
set(PROGRAM_LINK_OPTIONS -static-pie -s LINKER:--gc-sections,-z,now)
