cmake_minimum_required(VERSION 3.25)
project(Couplet VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/targets.cmake)
include(cmake/link_graph.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(runtime)
add_subdirectory(compiler)
add_subdirectory(tools)
couplet_check_link_graph(runtime compiler tools)
add_dependencies(couplet check_includes)
# A second front end must be able to use these without Dyad's parser, and an FMU must hold no compiler.
couplet_forbid_link(couplet_syntax couplet_builtins couplet_structure couplet_lower couplet_jit couplet_driver)
couplet_forbid_link(couplet_support couplet_fmu)
couplet_forbid_link(couplet_syntax couplet_builtins couplet_structure couplet_lower couplet_jit couplet_driver)
include(cmake/package.cmake)
add_subdirectory(python python-extension) # since the package itself goes in `python`

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
