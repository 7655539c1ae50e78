# What is installed beside the library, and the Debian package of it all.
install(TARGETS tarry)

add_executable(describe packaging/describe.c)
target_compile_options(describe PRIVATE -Wconversion $<$<BOOL:${TARRY_WERROR}>:-Werror>)
target_link_libraries(describe PRIVATE tarry_cli)
add_custom_command(OUTPUT tarry.1 tarry.bash
  COMMAND describe tarry.1 tarry.bash
  DEPENDS describe
  VERBATIM)
add_custom_target(descriptions ALL DEPENDS tarry.1 tarry.bash)
install(FILES ${PROJECT_BINARY_DIR}/tarry.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/tarry.bash RENAME tarry
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# systemd looks in lib/, whatever the platform's folder for libraries is.
install(FILES packaging/tarry.service DESTINATION lib/systemd/system)
install(FILES packaging/sysusers.conf RENAME tarry.conf DESTINATION lib/sysusers.d)
install(FILES packaging/environment DESTINATION ${CMAKE_INSTALL_DATADIR}/tarry)

install(FILES README.md TYPE DOC)
if(TARRY_CONSOLE)
  install(FILES ${PROJECT_BINARY_DIR}/web/licences.txt TYPE DOC)
endif()
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS
  PATTERN tarry-data EXCLUDE PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tarry maintainers" CACHE STRING "The Debian package's Maintainer field")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "tarry runs flows that are described in XML, and keeps each run in SQLite or
PostgreSQL, so that it survives restarts and crashes. This package holds the
program, a systemd service, and the C library with its header.")
# The libraries are read from the binaries. That cannot see zones and certificates, which are only files, or
# JavaScriptCore, which the script helpers load.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "tzdata, ca-certificates, init-system-helpers, libjavascriptcoregtk-4.1-0 (>= 2.48)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, postgresql")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA CONFIGURE_DEPENDS packaging/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
