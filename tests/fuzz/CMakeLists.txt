option(COUPLET_FUZZ "Build the fuzzer, and everything with its instrumentation and sanitizers (needs Clang)" OFF)

# Compiled in every build, so that it keeps up with the compiler's interfaces.
add_library(couplet_fuzz_target OBJECT front_end_fuzzer.cpp fuzz_input.h mutate_tokens.cpp promises.h)
target_link_libraries(couplet_fuzz_target PUBLIC couplet_dyad couplet_external couplet_reader couplet_harness)
target_compile_definitions(couplet_fuzz_target PRIVATE COUPLET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_library(couplet_fuzz_modelica_target OBJECT modelica_fuzzer.cpp)
target_link_libraries(couplet_fuzz_modelica_target PUBLIC couplet_modelica couplet_external couplet_reader)
target_compile_definitions(couplet_fuzz_modelica_target PRIVATE COUPLET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(NOT COUPLET_FUZZ)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "COUPLET_FUZZ needs libFuzzer: configure a new build folder with -DCMAKE_CXX_COMPILER=clang++-19")
endif()

set(sanitizers -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_compile_options(couplet_settings INTERFACE ${sanitizers} -O1 -g1 -UNDEBUG -D_GLIBCXX_ASSERTIONS)
# It lowers the limits on work, so that a model's endless loop ends at once and a timeout means a hang of Couplet's own.
target_compile_definitions(couplet_settings INTERFACE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
target_link_options(couplet_settings INTERFACE ${sanitizers})

add_executable(front_end_fuzzer)
target_link_libraries(front_end_fuzzer PRIVATE couplet_fuzz_target)
target_link_options(front_end_fuzzer PRIVATE -fsanitize=fuzzer)
add_executable(modelica_fuzzer)
target_link_libraries(modelica_fuzzer PRIVATE couplet_fuzz_modelica_target)
target_link_options(modelica_fuzzer PRIVATE -fsanitize=fuzzer)

file(GLOB modelica_seeds CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/models/modelica/*.mo)
file(COPY ${modelica_seeds} DESTINATION modelica_seeds)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/modelica_corpus)

file(GLOB_RECURSE seeds CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/examples/*.dyad ${PROJECT_SOURCE_DIR}/stdlib/*.dyad ${PROJECT_SOURCE_DIR}/tests/*.dyad
  ${PROJECT_SOURCE_DIR}/tests/*.jl)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/corpus ${CMAKE_CURRENT_BINARY_DIR}/seeds)
foreach(seed IN LISTS seeds)
  string(REPLACE "/" "-" name ${seed})
  file(COPY_FILE ${PROJECT_SOURCE_DIR}/${seed} ${CMAKE_CURRENT_BINARY_DIR}/seeds/${name} ONLY_IF_DIFFERENT)
endforeach()

# The files that calls_tour.dyad names.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/values.toml "k = 2\nx.initial = 3\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/empty.c "")

# Each target runs for COUPLET_FUZZ_SECONDS. The corpus and any failing input stay in this folder of the build tree.
set(COUPLET_FUZZ_SECONDS 120 CACHE STRING "How long the targets `fuzz` and `fuzz_modelica` run")
add_custom_target(fuzz USES_TERMINAL
  COMMAND front_end_fuzzer -dict=${CMAKE_CURRENT_SOURCE_DIR}/dyad.dict -max_len=5000 -mutate_depth=2 -timeout=20 -rss_limit_mb=4096
          -max_total_time=${COUPLET_FUZZ_SECONDS} corpus seeds)
add_custom_target(fuzz_modelica USES_TERMINAL
  COMMAND modelica_fuzzer -max_len=5000 -mutate_depth=2 -timeout=20 -rss_limit_mb=4096
          -max_total_time=${COUPLET_FUZZ_SECONDS} modelica_corpus modelica_seeds)
