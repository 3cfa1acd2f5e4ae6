# The target `tidy` runs clang-tidy on every source. A stamp stands for each clean run, and goes stale with the source's
# object file, which is how a change to one of its headers is noticed too.
find_program(CLANG_TIDY clang-tidy-14)

function(add_tidy_stamps folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM targets tidy)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    get_target_property(binary_folder ${target} BINARY_DIR)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
      cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${folder} OUTPUT_VARIABLE name)
      set(object ${binary_folder}/CMakeFiles/${target}.dir/${name}${CMAKE_CXX_OUTPUT_EXTENSION})
      # The compiler's warnings are the build's business, and clang reads GCC's flags differently.
      add_custom_command(OUTPUT ${object}.tidy
                         COMMAND ${CLANG_TIDY} -p ${PROJECT_BINARY_DIR} --quiet --extra-arg=-w ${source}
                         COMMAND ${CMAKE_COMMAND} -E touch ${object}.tidy
                         DEPENDS ${object} ${PROJECT_SOURCE_DIR}/.clang-tidy
                         COMMENT "clang-tidy ${name}" VERBATIM)
      target_sources(tidy PRIVATE ${object}.tidy)
      add_dependencies(tidy ${target})
    endforeach()
  endforeach()
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    add_tidy_stamps(${subfolder})
  endforeach()
endfunction()

if(CLANG_TIDY)
  add_custom_target(tidy)
  add_tidy_stamps(${PROJECT_SOURCE_DIR})
endif()
