find_package(doctest REQUIRED)
set(CMAKE_UNITY_BUILD OFF) # each file of tests has helpers of its own

add_library(couplet_test_main STATIC main.cpp)
target_link_libraries(couplet_test_main PUBLIC couplet_settings doctest::doctest)
target_compile_definitions(couplet_test_main PUBLIC COUPLET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# couplet_tests(FOLDER LIBRARY...): the folder's doctest sources as the program and test FOLDER_tests.
function(couplet_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE couplet_test_main ${ARGN})
  # Test code itself needs no speed, and builds several times faster without.
  target_compile_options(${folder}_tests PRIVATE -O0)
  add_test(NAME ${folder}_tests COMMAND ${folder}_tests)
endfunction()

add_subdirectory(harness)
couplet_tests(support couplet_support)
couplet_tests(syntax couplet_syntax)
couplet_tests(library couplet_library couplet_harness)
couplet_tests(results couplet_results couplet_harness)
couplet_tests(cli couplet_harness nlohmann_json::nlohmann_json)
couplet_tests(fmu couplet_harness couplet::pugixml ${CMAKE_DL_LIBS})
add_dependencies(fmu_tests couplet)
couplet_tests(api couplet_harness Couplet::couplet)
couplet_dependency(rapidcheck rapidcheck.h rapidcheck)
couplet_tests(properties couplet_harness Couplet::couplet couplet::rapidcheck Eigen3::Eigen fmt::fmt)
set_tests_properties(properties_tests PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=50")
add_subdirectory(cli)
add_subdirectory(browser)
add_subdirectory(models)
add_subdirectory(fuzz)
couplet_tests(build couplet_builtins couplet_driver)
couplet_tests(flatten couplet_dyad couplet_data)
couplet_tests(symbolic couplet_symbolic)
couplet_tests(graph couplet_graph)
couplet_tests(linear couplet_linear)
couplet_tests(control couplet_control)

add_library(couplet_stages STATIC stages/stages.cpp flatten/fixture.cpp)
target_link_libraries(couplet_stages PUBLIC couplet_test_main couplet_dyad couplet_structure couplet_jit)
target_compile_options(couplet_stages PRIVATE -O0)
couplet_tests(structure couplet_stages Eigen3::Eigen)
couplet_tests(lower couplet_stages)
couplet_tests(jit couplet_stages)
couplet_tests(solver couplet_stages couplet_runs)

add_test(NAME docs COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/docs/docs_test.py $<TARGET_FILE:couplet>)
# An interpreter cannot load a library that needs the sanitizers.
if(TARGET couplet_python AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(COUPLET_TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with NumPy, SciPy, pandas, pip and wheel")
  add_test(NAME python COMMAND ${COUPLET_TEST_PYTHON} -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
add_test(NAME link_graph COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/link_graph_test)

add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/package_test ${PROJECT_BINARY_DIR})
set_tests_properties(package PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT "CXXFLAGS=${CMAKE_CXX_FLAGS}") # the same sanitizers, if any
# The package's test builds this on its own; here it gets the project's warnings and linters.
add_library(couplet_embedding_example OBJECT package/embedding/swing.cpp)
target_link_libraries(couplet_embedding_example PRIVATE couplet_settings Couplet::couplet)
