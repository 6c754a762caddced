include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/texloom)
install(DIRECTORY include/ DESTINATION include)
install(TARGETS texloom texloom_c EXPORT texloom-targets)
if(TEXLOOM_CLI)
  install(TARGETS texloom_io EXPORT texloom-targets)
  install(TARGETS texloom_program)
endif()
install(EXPORT texloom-targets NAMESPACE texloom:: DESTINATION ${package_folder})
# So that texloom_DIR may also name the build folder.
export(EXPORT texloom-targets NAMESPACE texloom:: FILE texloom-targets.cmake)

get_property(imports GLOBAL PROPERTY texloom_imports)
configure_package_config_file(cmake/texloom-config.cmake.in texloom-config.cmake
  INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(texloom-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/texloom-config.cmake ${PROJECT_BINARY_DIR}/texloom-config-version.cmake
  DESTINATION ${package_folder})
