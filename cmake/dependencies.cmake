# couplet_dependency(NAME HEADER LIBRARY...): a library without a usable package file, as the target couplet::NAME.
# Static archives come first, since loading a shared library takes a good part of a small model's whole run.
function(couplet_dependency name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(couplet::${name} INTERFACE IMPORTED)
  target_include_directories(couplet::${name} INTERFACE ${${name}_INCLUDE_DIR})
  foreach(library IN LISTS ARGN)
    find_library(${library}_LIBRARY NAMES lib${library}.a ${library} REQUIRED)
    target_link_libraries(couplet::${name} INTERFACE ${${library}_LIBRARY})
  endforeach()
endfunction()

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(CLI11 REQUIRED)
find_package(cereal REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

# SUNDIALS and LLVM are linked statically: loading them takes longer than a small model's whole run.
# SUNDIALS's own package file is passed over, since Debian's names libraries that it does not depend on.
find_path(SUNDIALS_INCLUDE_DIR ida/ida.h REQUIRED)
find_library(SUNDIALS_IDA_LIBRARY NAMES libsundials_ida.a sundials_ida REQUIRED)
find_library(SUNDIALS_CORE_LIBRARY NAMES libsundials_core.a sundials_core)
add_library(couplet::ida INTERFACE IMPORTED)
target_include_directories(couplet::ida INTERFACE ${SUNDIALS_INCLUDE_DIR})
target_link_libraries(couplet::ida INTERFACE ${SUNDIALS_IDA_LIBRARY}
                      $<$<BOOL:${SUNDIALS_CORE_LIBRARY}>:${SUNDIALS_CORE_LIBRARY}>)

# KLU is under the LGPL, so it stays a shared library.
find_path(KLU_INCLUDE_DIR klu.h PATH_SUFFIXES suitesparse REQUIRED)
find_library(KLU_LIBRARY klu REQUIRED)
add_library(couplet::klu INTERFACE IMPORTED)
target_include_directories(couplet::klu INTERFACE ${KLU_INCLUDE_DIR})
target_link_libraries(couplet::klu INTERFACE ${KLU_LIBRARY})

# libcsv is under the LGPL too. It is linked statically to spare every start one more shared library, which its
# licence allows since anyone can build Couplet from source against another copy.
couplet_dependency(csv csv.h csv)

find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
llvm_map_components_to_libnames(llvm_libraries orcjit nativecodegen)
add_library(couplet::llvm INTERFACE IMPORTED)
target_include_directories(couplet::llvm INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(couplet::llvm INTERFACE ${llvm_libraries})

# Reports hold their scripts: these two libraries, and Couplet's own modules, joined by esbuild.
find_program(ESBUILD esbuild REQUIRED)
find_file(DYGRAPHS_SCRIPT dygraph.min.js PATH_SUFFIXES share/javascript/dygraphs REQUIRED)
find_path(THREE_DIR build/three.min.js PATH_SUFFIXES share/javascript/three REQUIRED)

couplet_dependency(cmark cmark-gfm-core-extensions.h cmark-gfm-extensions cmark-gfm)
couplet_dependency(gumbo gumbo.h gumbo)
couplet_dependency(pugixml pugixml.hpp pugixml)
couplet_dependency(minizip minizip/zip.h minizip z)

# Without it, all but sweeps under mpirun works.
find_package(MPI QUIET COMPONENTS C)
