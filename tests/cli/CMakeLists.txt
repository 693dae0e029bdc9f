add_dependencies(cli_tests couplet)
if(MPI_C_FOUND AND MPIEXEC_EXECUTABLE)
  target_compile_definitions(cli_tests PRIVATE COUPLET_MPIRUN="${MPIEXEC_EXECUTABLE}")
endif()

function(couplet_command_test name)
  add_test(NAME ${name} COMMAND couplet ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# What is bundled goes through the same commands as a user's own files.
file(GLOB manifests CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/stdlib/*/Project.toml ${PROJECT_SOURCE_DIR}/examples/*/Project.toml)
foreach(manifest IN LISTS manifests)
  cmake_path(GET manifest PARENT_PATH library)
  couplet_command_test(check/${library} check ${library} --strict)
  if(NOT library MATCHES "^stdlib/Dyad(ControlSystems|ModelOptimizer)?$") # which hold no component
    couplet_command_test(test/${library} test ${library})
  endif()
endforeach()

file(GLOB examples CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/examples/*.dyad)
foreach(example IN LISTS examples)
  couplet_command_test(check/${example} check ${example} --strict)
endforeach()
couplet_command_test(test/examples test examples)
couplet_command_test(simulate/examples/pendulum.dyad simulate examples/pendulum.dyad --strict)
couplet_command_test(fmt fmt --check stdlib examples tools/benchmarks)
