# Chooses among the folders of base/os, and adds what else the system needs.
option(PLAIN_POSIX "On Linux, use only what macOS also has" OFF)

if(WIN32)
  set(system_folders windows non_linux)
  enable_language(RC)
  add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN NOGDI NOMINMAX=1)
  add_compile_options(-Wa,-mbig-obj)
  # For the static libraries too, so they come last.
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -lws2_32 -lmswsock -lbcrypt -lcrypt32 -liphlpapi -lntdll -lsecur32")
elseif(LINUX AND NOT PLAIN_POSIX)
  set(system_folders posix linux)
else()
  set(system_folders posix plain_posix non_linux)
endif()

if(CMAKE_CROSSCOMPILING)
  # Debian's packages of headers name this folder, which also has the headers of Linux.
  list(APPEND CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES /usr/include)
endif()
if(APPLE OR CMAKE_CXX_FLAGS MATCHES "libc\\+\\+")
  # Before release 20, libc++ has std::stop_token only with this.
  add_compile_options(-fexperimental-library)
  add_link_options(-fexperimental-library)
endif()

# Takes the other systems' files out of the list that is named `list_name`.
function(keep_this_system list_name)
  set(others linux non_linux plain_posix posix windows)
  list(REMOVE_ITEM others ${system_folders})
  list(JOIN others "|" others)
  list(FILTER ${list_name} EXCLUDE REGEX "/base/os/(${others})/[^/]*$")
  return(PROPAGATE ${list_name})
endfunction()

function(link_to_system program)
  if(WIN32)
    target_sources(${program} PRIVATE base/os/windows/program.rc)
    target_link_options(${program} PRIVATE LINKER:--stack=8388608)  # For the main thread, as elsewhere.
    # For authorities.cpp and narrow_paths.cpp.
    foreach(function SSL_CTX_set_default_verify_paths _ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_)
      target_link_options(${program} PRIVATE LINKER:--wrap=${function},--undefined=__wrap_${function})
    endforeach()
  endif()
endfunction()
