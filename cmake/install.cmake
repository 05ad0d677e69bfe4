# What `cmake --install` and CPack ship.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenure)
install(TARGETS tenure tenure_static tenure_shared EXPORT tenure INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS ${plugins} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES ${PROJECT_BINARY_DIR}/tenure-cc TYPE BIN)
install(DIRECTORY include/tenure TYPE INCLUDE)
install(FILES docs/tenure.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY models DESTINATION ${CMAKE_INSTALL_DOCDIR})

install(EXPORT tenure NAMESPACE tenure:: FILE tenure-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(tenure-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/tenure-config.cmake ${PROJECT_BINARY_DIR}/tenure-config-version.cmake
        DESTINATION ${package_folder})

# The file finds its prefix from where it lies, so the installed tree can be moved.
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/tenure.pc.in tenure.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tenure.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tenure project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_STRIP_FILES ON)
include(CPack)
