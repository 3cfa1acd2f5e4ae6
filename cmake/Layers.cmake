# Compiles the sources of a target together, so that headers are read and templates compiled once for them all. The Dev
# build takes a few at a time, which makes an edit quick. Any other makes so many `units`.
function(compile_together target units)
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  math(EXPR size "(${count} + ${units} - 1) / ${units}")
  if(CMAKE_BUILD_TYPE STREQUAL Dev)
    set(size 4)
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${UNITY} UNITY_BUILD_BATCH_SIZE ${size})
endfunction()

# For layers in which most files take seconds to compile. Beside three more, an edit would wait twice as long.
function(compile_alone_in_dev)
  if(CMAKE_BUILD_TYPE STREQUAL Dev)
    set_target_properties(${ARGN} PROPERTIES UNITY_BUILD OFF)
  endif()
endfunction()

# One folder, with those below it, is one static library, named after the folder.
function(add_layer folder)
  cmake_parse_arguments(ARG "" "" "USES;PRIVATE" ${ARGN})
  get_filename_component(name ${folder} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  keep_this_system(sources)
  add_library(${name} STATIC ${sources})
  compile_together(${name} 1)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
endfunction()

# Builds files into `target`. Each is the constant embedded::NAME in "embedded/NAME.h", where NAME is its path with
# underscores: sql/demo_shop.sql is embedded::sql_demo_shop_sql.
function(embed target)
  foreach(file IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER ${file} name)
    file(READ ${PROJECT_SOURCE_DIR}/${file} content)
    configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.h.in ${PROJECT_BINARY_DIR}/generated/embedded/${name}.h @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

# Builds files into `target` as one table: embedded::NAME in "embedded/NAME.h" has each file's name and content.
function(embed_table target name)
  set(rows "")
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME file_name)
    file(READ ${file} content)
    string(APPEND rows "{\"${file_name}\", R\"embedded(${content})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded_table.h.in ${PROJECT_BINARY_DIR}/generated/embedded/${name}.h @ONLY)
  target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

# For code in which a call spends little time. It compiles much sooner at -O1.
function(optimise_lightly)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
endfunction()
