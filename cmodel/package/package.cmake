# find_package(lemni), pkg-config and CPack. Each finds its files from where it is installed.
include(CMakePackageConfigHelpers)
set(templates ${CMAKE_CURRENT_LIST_DIR})
set(made ${PROJECT_BINARY_DIR}/package)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lemni)
configure_package_config_file(${templates}/lemni-config.cmake.in ${made}/lemni-config.cmake
                              INSTALL_DESTINATION ${cmake_folder} PATH_VARS CMAKE_INSTALL_DATADIR)
write_basic_package_version_file(${made}/lemni-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${made}/lemni-config.cmake ${made}/lemni-config-version.cmake
        DESTINATION ${cmake_folder})
install(EXPORT lemni NAMESPACE lemni:: FILE lemni-targets.cmake DESTINATION ${cmake_folder})

function(lemni_pkg_config name requires libraries)
  foreach(folder LIBDIR INCLUDEDIR DATADIR)
    file(RELATIVE_PATH ${folder} ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
         ${CMAKE_INSTALL_FULL_${folder}})
  endforeach()
  configure_file(${templates}/lemni.pc.in ${made}/${name}.pc @ONLY)
  install(FILES ${made}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
lemni_pkg_config(lemni "fmt libhwy" "-llemni_blocks -llemni_model")
lemni_pkg_config(lemni-c "" "-Wl,-rpath,\${libdir} -llemni_c")
lemni_pkg_config(lemni-dpi lemni-c -llemni_dpi)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE
        DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The Lemni project")
  set(CPACK_PACKAGE_VENDOR "The Lemni project")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfmt-dev, libhwy-dev")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, zlib1g-dev, liblz4-dev")
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build|\\\\.git)/")
  include(CPack)
endif()
