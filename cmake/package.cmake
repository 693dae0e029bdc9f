# What is installed beside the program, and the Debian package of it all.
include(GNUInstallDirs)

set(manual ${PROJECT_BINARY_DIR}/couplet.1)
install(CODE "
  execute_process(COMMAND \"${PROJECT_SOURCE_DIR}/tools/package/write_manual\" \"$<TARGET_FILE:couplet>\"
                  COMMAND gzip -9n OUTPUT_FILE \"${manual}.gz\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${manual}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES tools/package/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME couplet)
install(FILES tools/package/completion.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _couplet)
install(DIRECTORY examples editors DESTINATION ${CMAKE_INSTALL_DATADIR}/couplet)

set(doc_folder ${CMAKE_INSTALL_DATADIR}/doc/couplet)
install(FILES README.md LICENSE DESTINATION ${doc_folder})
install(DIRECTORY docs DESTINATION ${doc_folder})
install(FILES LICENSE DESTINATION ${doc_folder} RENAME copyright)
# couplet_install_terms(FOLDER [OPTION...]): Couplet's binaries hold code of these packages, so their terms go with them.
function(couplet_install_terms folder)
  foreach(package llvm-19-dev libsundials-dev libeigen3-dev nlohmann-json3-dev libcli11-dev libcmark-gfm-dev libcsv-dev
                  libcereal-dev libpugixml-dev libminizip-dev libfmt-dev libtomlplusplus-dev libzstd-dev zlib1g-dev
                  libgumbo-dev libjs-dygraphs libjs-three)
    file(REAL_PATH /usr/share/doc/${package}/copyright terms)
    install(FILES ${terms} DESTINATION ${folder} RENAME ${package} OPTIONAL ${ARGN})
  endforeach()
endfunction()
couplet_install_terms(${doc_folder}/third-party)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_NAME couplet)
set(CPACK_PACKAGE_CONTACT "The Couplet developers <couplet@localhost>" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compiler and simulator for component models written in Dyad")
set(CPACK_PACKAGE_DESCRIPTION "Couplet simulates acausal models of mechanisms, circuits, thermal networks
and control loops, and shows the results as plots and animations.")
set(CPACK_STRIP_FILES ON)
set(CPACK_THREADS 0)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For `doc`, for `export`, and for the poles of large models.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "graphviz, gcc, libc6-dev, libopenblas0-serial | libopenblas0")
include(CPack)
