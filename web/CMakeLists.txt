# Bundles the console into a C file, which becomes part of the server.
find_program(NODE node)
find_program(NPM npm)
if(NOT NODE OR NOT NPM)
  message(FATAL_ERROR "The web console needs Node.js 18 or later, and npm. "
                      "Run scripts/setup, or build without the console: -DTARRY_CONSOLE=OFF")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* ${PROJECT_SOURCE_DIR}/examples/*.xml)
set(table ${CMAKE_CURRENT_BINARY_DIR}/console_files.c)
set(licences ${CMAKE_CURRENT_BINARY_DIR}/licences.txt)
add_custom_command(OUTPUT ${table} ${licences}
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/setup-web
  COMMAND ${NODE} build.js ${table} ${licences}
  DEPENDS ${sources} build.js index.html icon.svg package-lock.json tsconfig.json
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Bundling the web console" VERBATIM)

add_library(tarry_console STATIC ${table})
target_include_directories(tarry_console PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tarry_console PRIVATE PkgConfig::libmicrohttpd)
target_link_libraries(tarry_server PUBLIC tarry_console)
target_compile_definitions(tarry_server PRIVATE TARRY_CONSOLE)
set_property(GLOBAL APPEND PROPERTY layers tarry_console) # for libtarry
