couplet_library(results PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
couplet_library(graph)
couplet_library(model PRIVATE ${CMAKE_DL_LIBS})
couplet_library(linear PUBLIC couplet_graph PRIVATE Eigen3::Eigen couplet::klu)
# An FMU takes only some of its files, so they stay apart.
set_target_properties(couplet_linear PROPERTIES UNITY_BUILD OFF)
couplet_library(core PUBLIC couplet_graph couplet_model couplet_linear)
couplet_library(nonlinear PUBLIC couplet_core PRIVATE Eigen3::Eigen)
couplet_library(initial PUBLIC couplet_nonlinear)
couplet_library(modes PUBLIC couplet_core)
couplet_library(dae PUBLIC couplet_nonlinear couplet_modes)
couplet_library(error_control PUBLIC couplet_dae)
couplet_library(methods PUBLIC couplet_error_control PRIVATE couplet::ida)
couplet_library(integrate PUBLIC couplet_methods)
couplet_library(contact PUBLIC couplet_dae)
couplet_library(delay PUBLIC couplet_integrate)
couplet_library(events PUBLIC couplet_initial couplet_integrate couplet_contact couplet_delay)
couplet_library(parts PUBLIC couplet_core)
couplet_library(simulate PUBLIC couplet_events)
couplet_library(tangents PUBLIC couplet_core PRIVATE couplet_simulate)
couplet_library(runs PUBLIC couplet_simulate couplet_parts)
foreach(target couplet_linear couplet_core couplet_error_control couplet_methods couplet_integrate)
  target_compile_options(${target} PRIVATE -fopenmp-simd -fno-trapping-math) # for the loops marked so
  target_compile_options(${target} PRIVATE -ffp-contract=off) # so that all widths of register round alike
endforeach()
couplet_library(spectrum PUBLIC couplet_core PRIVATE Eigen3::Eigen)
couplet_library(control PUBLIC couplet_spectrum PRIVATE Eigen3::Eigen fmt::fmt)
couplet_library(analyses PUBLIC couplet_simulate couplet_control)
couplet_library(serialize PUBLIC couplet_core PRIVATE cereal::cereal)

# All that an FMU needs besides its model, as one object file that a plain `cc` can link. The FMU's own archive comes
# first, so its sparse solver is taken and KLU's is not.
couplet_library(fmu PRIVATE couplet_serialize couplet_simulate Eigen3::Eigen)
set(fmu_runtime ${PROJECT_BINARY_DIR}/support/fmu_runtime.o)
set(fmu_parts couplet_serialize couplet_simulate couplet_events couplet_delay couplet_contact couplet_integrate
              couplet_methods couplet_error_control couplet_dae couplet_modes couplet_initial couplet_nonlinear
              couplet_core couplet_linear couplet_model couplet_graph)
list(TRANSFORM fmu_parts REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE fmu_archives)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/support)
add_custom_command(OUTPUT ${fmu_runtime} DEPENDS couplet_fmu ${fmu_parts} VERBATIM COMMAND_EXPAND_LISTS
  COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -o ${fmu_runtime}
          -Wl,--whole-archive $<TARGET_FILE:couplet_fmu> -Wl,--no-whole-archive ${fmu_archives}
          ${SUNDIALS_IDA_LIBRARY} $<$<BOOL:${SUNDIALS_CORE_LIBRARY}>:${SUNDIALS_CORE_LIBRARY}> -l:libstdc++.a)
add_custom_target(fmu_runtime DEPENDS ${fmu_runtime})
