include(GNUInstallDirs)

# The program seeks its libraries relative to itself: beside it in a build folder, under share/ once installed.
set(installed_stdlib ${CMAKE_INSTALL_DATADIR}/couplet/stdlib)
file(RELATIVE_PATH stdlib_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/couplet/stdlib)
file(RELATIVE_PATH stdlib_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_DATADIR}/couplet/stdlib)
file(RELATIVE_PATH support_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/couplet)
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/stdlib ${PROJECT_BINARY_DIR}/stdlib SYMBOLIC)
endif()

find_package(Threads REQUIRED)

couplet_library(common PUBLIC Threads::Threads PRIVATE fmt::fmt)
couplet_library(state PUBLIC couplet_driver couplet_runs
  PRIVATE couplet_experiment couplet_common couplet_results nlohmann_json::nlohmann_json)
couplet_library(api PUBLIC couplet_dyad couplet_modelica couplet_driver couplet_analyses couplet_runs couplet_explain couplet_lower
  couplet_experiment couplet_state PRIVATE couplet_common couplet_results ${CMAKE_DL_LIBS})
target_compile_definitions(couplet_api PRIVATE COUPLET_VERSION="${PROJECT_VERSION}"
  COUPLET_STDLIB_FROM_PROGRAM="${stdlib_from_program}" COUPLET_STDLIB_FROM_LIBRARY="${stdlib_from_library}"
  COUPLET_SUPPORT_FROM_PROGRAM="${support_from_program}")
couplet_library(fit PUBLIC couplet_api couplet_sensitivity PRIVATE couplet_common couplet_results)
couplet_library(testing PUBLIC couplet_dyad couplet_driver
  PRIVATE couplet_data couplet_common couplet_results nlohmann_json::nlohmann_json Threads::Threads)

couplet_library(report PUBLIC couplet_flat couplet_core couplet_results PRIVATE couplet_common)
file(GLOB page_modules CONFIGURE_DEPENDS report/page/*.js)
set(report_script ${CMAKE_CURRENT_BINARY_DIR}/report.js)
add_custom_command(OUTPUT ${report_script} DEPENDS ${page_modules} VERBATIM
  COMMAND ${ESBUILD} ${CMAKE_CURRENT_SOURCE_DIR}/report/page/main.js --bundle --minify --log-level=warning
          --outfile=${report_script})
couplet_embed(couplet_report report_script ${report_script})
couplet_embed(couplet_report report_style ${CMAKE_CURRENT_SOURCE_DIR}/report/page/style.css)
couplet_embed(couplet_report licence ${PROJECT_SOURCE_DIR}/LICENSE)
couplet_embed(couplet_report plot_library ${DYGRAPHS_SCRIPT})
couplet_embed(couplet_report space_library
  ${THREE_DIR}/build/three.min.js ${THREE_DIR}/examples/js/controls/OrbitControls.js
  ${THREE_DIR}/examples/js/loaders/STLLoader.js ${THREE_DIR}/examples/js/loaders/OBJLoader.js)

couplet_library(linear_results PUBLIC couplet_flat couplet_results PRIVATE couplet_control couplet_report)
couplet_library(compare PUBLIC couplet_data PRIVATE couplet_report couplet_common nlohmann_json::nlohmann_json)

couplet_library(doc PUBLIC couplet_format PRIVATE couplet_testing couplet_common couplet_results couplet::cmark)
couplet_library(modelica_doc PUBLIC couplet_modelica_classes PRIVATE couplet_doc couplet_common couplet::gumbo)
couplet_embed(couplet_doc site_style ${CMAKE_CURRENT_SOURCE_DIR}/doc/site.css)

couplet_library(sweep PUBLIC couplet_api couplet_results PRIVATE couplet_common cereal::cereal Threads::Threads)
# This one file is the module below, so that only runs under mpirun load MPI.
get_target_property(sources couplet_sweep SOURCES)
list(FILTER sources EXCLUDE REGEX "/mpi_cluster\\.cpp$")
set_target_properties(couplet_sweep PROPERTIES SOURCES "${sources}")
target_compile_definitions(couplet_sweep PRIVATE COUPLET_VERSION="${PROJECT_VERSION}")
couplet_library(export PUBLIC couplet_api couplet_serialize
  PRIVATE couplet_data couplet_external couplet_jit couplet_common couplet_results couplet::pugixml couplet::minizip)
set(fmu_licences ${PROJECT_SOURCE_DIR}/runtime/fmu/notice.txt ${PROJECT_SOURCE_DIR}/LICENSE)
file(GLOB packaged_licences /usr/share/doc/libsundials-dev/copyright /usr/share/doc/libcereal-dev/copyright)
couplet_embed(couplet_export fmu_licences ${fmu_licences} ${packaged_licences})
target_compile_definitions(couplet_export PRIVATE COUPLET_VERSION="${PROJECT_VERSION}")
# The parts of the public API that the program has no use for.
couplet_library(embed PRIVATE couplet_sweep couplet_export couplet_common)

file(GLOB sources CONFIGURE_DEPENDS couplet/*.cpp couplet/*.h)
add_executable(couplet ${sources})
# Once inlined, its `operator delete` looks to GCC like a mismatched `free`.
set_source_files_properties(couplet/heap.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(couplet PRIVATE
  couplet_compare couplet_data couplet_external couplet_sweep couplet_export couplet_doc couplet_modelica_doc couplet_report
  couplet_linear_results couplet_fit couplet_testing couplet_common CLI11::CLI11)
add_dependencies(couplet fmu_runtime)
target_compile_definitions(couplet PRIVATE COUPLET_VERSION="${PROJECT_VERSION}")
set_target_properties(couplet PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Relocations and shared libraries are a large part of a small model's whole run.
set(llvm_script ${PROJECT_SOURCE_DIR}/compiler/jit/start_llvm.ld)
target_link_options(couplet PRIVATE -no-pie LINKER:--as-needed LINKER:--gc-sections
  LINKER:-O1 LINKER:-T,${llvm_script} LINKER:--whole-archive,-l:libzstd.a,-l:libz.a,--no-whole-archive)
# The sanitizers need the shared C++ library.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_options(couplet PRIVATE -static-libstdc++ -static-libgcc)
endif()
set_target_properties(couplet PROPERTIES LINK_DEPENDS ${llvm_script})

if(MPI_C_FOUND)
  add_library(couplet_mpi MODULE sweep/mpi_cluster.cpp)
  target_link_libraries(couplet_mpi PRIVATE couplet_settings MPI::MPI_C)
  target_compile_definitions(couplet_mpi PRIVATE OMPI_SKIP_MPICXX)
  set_target_properties(couplet_mpi PROPERTIES
    PREFIX "" OUTPUT_NAME mpi LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/support)
  add_dependencies(couplet couplet_mpi)
  install(TARGETS couplet_mpi DESTINATION ${CMAKE_INSTALL_LIBDIR}/couplet)
endif()

install(FILES ${PROJECT_BINARY_DIR}/support/fmu_runtime.o DESTINATION ${CMAKE_INSTALL_LIBDIR}/couplet)
install(TARGETS couplet)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/stdlib/ DESTINATION ${installed_stdlib})

include(${PROJECT_SOURCE_DIR}/cmake/embedding.cmake)
add_subdirectory(benchmarks)
