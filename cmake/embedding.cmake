# libcouplet: the API of include/couplet as one shared library, which holds LLVM and SUNDIALS and shows neither.
set(exported_symbols ${PROJECT_SOURCE_DIR}/tools/api/exported_symbols.map)
add_library(couplet_shared SHARED ${PROJECT_SOURCE_DIR}/include/couplet/model.h)
add_library(Couplet::couplet ALIAS couplet_shared)
target_link_libraries(couplet_shared PRIVATE couplet_api couplet_embed)
target_link_libraries(couplet_shared PRIVATE couplet_fit)
target_link_options(couplet_shared PRIVATE "LINKER:--whole-archive,$<TARGET_FILE:couplet_fit>,--no-whole-archive")
add_dependencies(couplet_shared fmu_runtime)
target_link_options(couplet_shared PRIVATE
  LINKER:--version-script=${exported_symbols} LINKER:--gc-sections LINKER:--as-needed
  "LINKER:--whole-archive,$<TARGET_FILE:couplet_api>,$<TARGET_FILE:couplet_embed>,$<TARGET_FILE:couplet_control>,--no-whole-archive")
target_include_directories(couplet_shared INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(couplet_shared INTERFACE cxx_std_17)
set_target_properties(couplet_shared PROPERTIES
  LINKER_LANGUAGE CXX OUTPUT_NAME couplet EXPORT_NAME couplet LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} LINK_DEPENDS ${exported_symbols})

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Couplet)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/CoupletConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS couplet_shared EXPORT Couplet)
install(EXPORT Couplet NAMESPACE Couplet:: FILE CoupletConfig.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/CoupletConfigVersion.cmake DESTINATION ${package_folder})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/couplet TYPE INCLUDE)
