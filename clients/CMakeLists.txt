# The packages' own tests. Those in tests/system/ that run the TypeScript package need the target too.
file(GLOB sources CONFIGURE_DEPENDS typescript/src/* typescript/tests/* typescript/tsconfig.json)
add_custom_command(OUTPUT typescript.stamp
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/build-typescript
  COMMAND ${CMAKE_COMMAND} -E touch typescript.stamp
  DEPENDS ${sources} ${PROJECT_SOURCE_DIR}/package-lock.json
  COMMENT "Compiling the TypeScript package" VERBATIM)
add_custom_target(typescript ALL DEPENDS typescript.stamp)

add_test(NAME client_python COMMAND /usr/bin/python3 -m pytest --quiet
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
add_test(NAME client_typescript COMMAND node --test build-typescript/clients/typescript/tests/client.test.mjs
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(client_python client_typescript PROPERTIES TIMEOUT 600
  ENVIRONMENT "TARRY=$<TARGET_FILE:tarry>;PYTHONDONTWRITEBYTECODE=1;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/python/src")
