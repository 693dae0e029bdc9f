couplet_library(support PUBLIC fmt::fmt)
couplet_library(syntax PUBLIC couplet_support PRIVATE nlohmann_json::nlohmann_json)
couplet_library(library PUBLIC couplet_syntax)
# Its headers alone, since loading its shared library would slow every start.
target_include_directories(couplet_library SYSTEM PRIVATE
  $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
couplet_library(symbolic PUBLIC couplet_support couplet_model)
couplet_library(flatten PUBLIC couplet_library couplet_symbolic couplet_graph PRIVATE couplet::csv)
add_subdirectory(structure)
couplet_library(structure PUBLIC couplet_explain PRIVATE couplet_sort couplet_rewrite Eigen3::Eigen)
couplet_library(lower PUBLIC couplet_system couplet_model PRIVATE couplet_graph)
couplet_library(jit PUBLIC couplet_lower PRIVATE couplet_core couplet::llvm)
couplet_library(driver PUBLIC couplet_flatten couplet_lower PRIVATE couplet_structure couplet_jit couplet_runs)
couplet_library(format PUBLIC couplet_flatten)
