# The target `tidy` runs clang-tidy on every unit that the build compiles. A stamp stands for each clean run, and goes
# stale with the unit's object file, which is how a change to any file in the unit is noticed.
find_program(CLANG_TIDY clang-tidy-14)

# Sets `unit` to the file that is compiled for `source`, and `object` to what comes of it.
function(find_unit target source)
  get_target_property(source_folder ${target} SOURCE_DIR)
  get_target_property(binary_folder ${target} BINARY_DIR)
  get_target_property(is_unity ${target} UNITY_BUILD)
  set(objects ${binary_folder}/CMakeFiles/${target}.dir)
  cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${source_folder} OUTPUT_VARIABLE unit)
  cmake_path(RELATIVE_PATH unit BASE_DIRECTORY ${source_folder} OUTPUT_VARIABLE name)
  if(is_unity)
    get_target_property(sources ${target} SOURCES)
    get_target_property(size ${target} UNITY_BUILD_BATCH_SIZE)
    list(FIND sources ${source} index)
    math(EXPR batch "${index} / ${size}")
    set(name Unity/unity_${batch}_cxx.cxx)
    set(unit ${objects}/${name})
  endif()
  set(object ${objects}/${name}${CMAKE_CXX_OUTPUT_EXTENSION})
  return(PROPAGATE unit object)
endfunction()

function(add_tidy_stamps folder)
  set(settings ${PROJECT_SOURCE_DIR}/.clang-tidy)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM targets tidy)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
      find_unit(${target} ${source})
      if(unit IN_LIST units)
        continue()
      endif()
      list(APPEND units ${unit})
      cmake_path(GET unit STEM name)
      # The compiler's warnings are the build's business, and clang reads GCC's flags differently.
      add_custom_command(OUTPUT ${object}.tidy
                         COMMAND ${CLANG_TIDY} -p ${PROJECT_BINARY_DIR} --config-file=${settings} --quiet
                                 --extra-arg=-w ${unit}
                         COMMAND ${CMAKE_COMMAND} -E touch ${object}.tidy
                         DEPENDS ${object} ${settings}
                         COMMENT "clang-tidy ${target}: ${name}" VERBATIM)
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
