# The package `couplet`, in the folder `python` of the build. Its extension uses the stable ABI, so one build serves
# every CPython from 3.9 on. It needs only the headers of any of them,
# whereas FindPython3 also wants a working interpreter for them.
set(versions "")
foreach(minor RANGE 9 20)
  list(APPEND versions python3.${minor})
endforeach()
find_path(PYTHON_INCLUDE_DIR Python.h PATH_SUFFIXES ${versions})
if(NOT PYTHON_INCLUDE_DIR)
  message(STATUS "Python's headers are absent, so its package is left out")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/couplet)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/couplet couplet/*.py couplet/*.pyi couplet/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/couplet/${module} ${package}/${module} SYMBOLIC)
endforeach()

add_library(couplet_python MODULE native/module.cpp)
target_link_libraries(couplet_python PRIVATE couplet_settings couplet_shared)
target_include_directories(couplet_python SYSTEM PRIVATE ${PYTHON_INCLUDE_DIR})
target_compile_definitions(couplet_python PRIVATE Py_LIMITED_API=0x03090000 COUPLET_VERSION="${PROJECT_VERSION}")
# It only passes values on, and compiles several times faster so.
target_compile_options(couplet_python PRIVATE -Og)
set_target_properties(couplet_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so UNITY_BUILD OFF
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/_lib")

# What a wheel holds besides the Python files. The library finds the rest beside itself, as in a build folder.
set(for_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS couplet_python LIBRARY DESTINATION couplet ${for_wheel})
install(PROGRAMS $<TARGET_FILE:couplet_shared> DESTINATION couplet/_lib
        RENAME $<TARGET_SONAME_FILE_NAME:couplet_shared> ${for_wheel})
install(FILES ${PROJECT_BINARY_DIR}/support/fmu_runtime.o DESTINATION couplet/_lib/support ${for_wheel})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/stdlib DESTINATION couplet/_lib ${for_wheel})
couplet_install_terms(couplet/_lib/third-party ${for_wheel})
