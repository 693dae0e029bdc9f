# Node.js and Chromium are sought when a test runs, since they may be installed after the build is configured.
file(GLOB scripts CONFIGURE_DEPENDS *_test.mjs)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME browser/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${script})
  set_tests_properties(browser/${name} PROPERTIES
    ENVIRONMENT "COUPLET=$<TARGET_FILE:couplet>" TIMEOUT 600 SKIP_RETURN_CODE 77)
endforeach()
