couplet_library(support PUBLIC fmt::fmt)
couplet_library(symbolic PUBLIC couplet_support couplet_model)
couplet_library(flat PUBLIC couplet_symbolic)
couplet_library(data PUBLIC couplet_flat PRIVATE couplet::csv)

# What every front end builds a flat model with.
couplet_library(build/values PUBLIC couplet_flat PRIVATE couplet_data)
couplet_library(build PUBLIC couplet_values couplet_graph)
couplet_library(build/routines PUBLIC couplet_build)
couplet_library(build/builtins PUBLIC couplet_build PRIVATE couplet_data couplet_routines)
couplet_library(external PUBLIC couplet_model PRIVATE couplet_support ${CMAKE_DL_LIBS})

# The front end for Modelica.
couplet_library(modelica/syntax PUBLIC couplet_support)
couplet_library(modelica/library PUBLIC couplet_modelica_syntax couplet_flat)
couplet_library(modelica/classes PUBLIC couplet_modelica_library couplet_values)
couplet_library(modelica/external PUBLIC couplet_external PRIVATE couplet_support ${CMAKE_DL_LIBS})
couplet_library(modelica/instantiate PUBLIC couplet_modelica_classes couplet_routines couplet_modelica_external)
couplet_library(modelica/relations PUBLIC couplet_modelica_instantiate)
couplet_library(modelica PUBLIC couplet_modelica_relations)

# The front end for Dyad.
couplet_library(dyad/syntax PUBLIC couplet_support PRIVATE nlohmann_json::nlohmann_json)
# It brings in `std::quoted`, which the parser's calls of `quoted` would find.
set_source_files_properties(dyad/syntax/json_check.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
couplet_library(dyad/library PUBLIC couplet_syntax couplet_modelica_library PRIVATE nlohmann_json::nlohmann_json)
# Its headers alone, since loading its shared library would slow every start.
target_include_directories(couplet_library SYSTEM PRIVATE
  $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
couplet_library(dyad/classes PUBLIC couplet_library couplet_values)
couplet_library(dyad/format PUBLIC couplet_library PRIVATE couplet_classes)
couplet_library(dyad/compat PUBLIC couplet_classes couplet_build)
couplet_library(dyad/julia/reader PUBLIC couplet_library)
couplet_library(dyad/julia PUBLIC couplet_reader couplet_classes couplet_builtins PRIVATE couplet_data)
couplet_library(dyad/instantiate PUBLIC couplet_compat couplet_builtins couplet_data couplet_reader
  PRIVATE couplet_julia couplet_routines couplet_external)
couplet_library(dyad/relations PUBLIC couplet_instantiate)
couplet_library(dyad/mixing PUBLIC couplet_instantiate couplet_modelica)
couplet_library(dyad PUBLIC couplet_library couplet_flat PRIVATE couplet_relations couplet_mixing)

# The back end.
add_subdirectory(structure)
couplet_library(structure PUBLIC couplet_explain PRIVATE couplet_sort couplet_rewrite Eigen3::Eigen)
couplet_library(lower PUBLIC couplet_system couplet_model PRIVATE couplet_graph)
couplet_library(jit PUBLIC couplet_lower PRIVATE couplet_core couplet::llvm)
couplet_library(sensitivity PUBLIC couplet_driver couplet_tangents PRIVATE couplet_jit)
couplet_library(driver PUBLIC couplet_lower PRIVATE couplet_structure couplet_jit couplet_runs)
# What a user imposes on a flat model from outside.
couplet_library(experiment PUBLIC couplet_data PRIVATE couplet_system)
