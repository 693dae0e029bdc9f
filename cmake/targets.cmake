# Settings that all of Couplet's own targets share.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# Most of a file's time goes to its headers, so this more than halves a cold build.
option(CMAKE_UNITY_BUILD "Compile each folder as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

add_library(couplet_settings INTERFACE)
target_include_directories(couplet_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(couplet_settings INTERFACE -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# GCC 12 raises this one falsely inside std::string.
target_compile_options(couplet_settings INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# In a unity build it takes each source for a header.
target_compile_options(couplet_settings INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)

# couplet_library(FOLDER [PUBLIC ...] [PRIVATE ...]): the folder's sources as the target couplet_NAME, where NAME
# is the last part of the folder's path. The parts of `modelica` keep that as a prefix.
function(couplet_library folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  string(REGEX REPLACE "^modelica/" "modelica_" name ${folder})
  cmake_path(GET name FILENAME name)
  add_library(couplet_${name} STATIC ${sources})
  # They go into the shared library and into FMUs too, which hide their symbols: so calls need no detour.
  set_target_properties(couplet_${name} PROPERTIES LINKER_LANGUAGE CXX POSITION_INDEPENDENT_CODE ON)
  target_compile_options(couplet_${name} PRIVATE -fno-semantic-interposition)
  target_link_libraries(couplet_${name} PUBLIC couplet_settings ${ARGN})
endfunction()

# couplet_embed(TARGET NAME FILE...): the files' text, joined, for COUPLET_EMBEDDED(NAME). It costs nothing at start-up.
function(couplet_embed target name)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.c)
  list(TRANSFORM ARGN REPLACE "(.+)" [[".incbin \\"\1\\"\\n.byte 10\\n"]] OUTPUT_VARIABLE pieces)
  list(JOIN pieces "\n" pieces)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
__asm__(".section .couplet_embedded, \"a\"\n.global couplet_@name@\ncouplet_@name@:\n"
@pieces@
".byte 0\n.previous");
]])
  # A unity unit would not be rebuilt when one of the files changes.
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}" SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
