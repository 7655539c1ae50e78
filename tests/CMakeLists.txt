# Tests are found by their place and name, so a new one needs no line here.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

function(add_test_program name library)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE unit)
  target_link_libraries(${name} PRIVATE ${library} PkgConfig::cmocka)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

# unit/LAYER/test_TOPIC.c becomes the program LAYER_test_TOPIC. The other files of its folder, and those
# of unit/support/, are its helpers.
file(GLOB support CONFIGURE_DEPENDS unit/support/*.c)
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*/test_*.c)
foreach(source IN LISTS unit_tests)
  cmake_path(GET source STEM topic)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME layer)
  file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
  set(library tarry_${layer})
  if(layer MATCHES "^(model|core|bpmn)$")
    set(library tarry_language) # real flows need the task types
  endif()
  add_test_program(${layer}_${topic} ${library} ${source} ${helpers} ${support})
  if(layer STREQUAL "library")
    set_tests_properties(library_${topic} PROPERTIES ENVIRONMENT "TARRY=$<TARGET_FILE:tarry>")
  endif()
  if(layer STREQUAL "store")
    target_sources(store_${topic} PRIVATE $<TARGET_OBJECTS:tarry_store>) # all operations, used or not
  endif()
  if(layer STREQUAL "store" AND NOT topic MATCHES "^test_sqlite")
    add_test(NAME postgres_${topic} COMMAND store_${topic})
    set_tests_properties(postgres_${topic} PROPERTIES TIMEOUT 600 ENVIRONMENT TEST_ON_POSTGRES=1)
  endif()
endforeach()

file(GLOB simulation CONFIGURE_DEPENDS simulation/*.c)
file(GLOB sqlite_stage CONFIGURE_DEPENDS simulation/sqlite/*.c)
file(GLOB cluster_stage CONFIGURE_DEPENDS simulation/cluster/*.c)
add_library(simulation_parts OBJECT ${simulation} faults/disk.c)
target_link_libraries(simulation_parts PUBLIC tarry_server)
add_test_program(simulation simulation_parts ${sqlite_stage})
add_test_program(simulation_cluster simulation_parts ${cluster_stage})
target_link_options(simulation_cluster PRIVATE
  LINKER:--wrap=poll,--wrap=PQconnectdbParams,--wrap=PQfinish,--wrap=thread_start,--wrap=pthread_join
  LINKER:--wrap=steady_clock_ms,--wrap=steady_clock_us)

add_subdirectory(fuzz)

# faults/test_TOPIC.c becomes the program faults_test_TOPIC, which can make allocations fail.
file(GLOB fault_tests CONFIGURE_DEPENDS faults/test_*.c)
foreach(source IN LISTS fault_tests)
  cmake_path(GET source STEM topic)
  add_test_program(faults_${topic} tarry_server ${source} faults/disk.c faults/heap.c faults/order.c faults/rental.c faults/rig.c ${support})
  target_link_libraries(faults_${topic} PRIVATE PkgConfig::expat)
  target_link_options(faults_${topic} PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=XML_ParserCreate)
endforeach()
target_compile_definitions(faults_test_upgrade PRIVATE FROZEN_STORES="${CMAKE_CURRENT_SOURCE_DIR}/formats")

# system/test_install.py runs it.
add_executable(example_host ../examples/host/host.c)
target_compile_options(example_host PRIVATE -Wpedantic -Wconversion $<$<BOOL:${TARRY_WERROR}>:-Werror>)
target_link_libraries(example_host PRIVATE libtarry)

# system/test_TOPIC.py drives the real program, whose path it finds in TARRY.
file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
foreach(source IN LISTS system_tests)
  cmake_path(GET source STEM topic)
  add_test(NAME system_${topic} COMMAND /usr/bin/python3 -m unittest ${topic}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/system)
  set_tests_properties(system_${topic} PROPERTIES TIMEOUT 600
    ENVIRONMENT "TARRY=$<TARGET_FILE:tarry>;PYTHONDONTWRITEBYTECODE=1")
endforeach()

add_subdirectory(../clients clients)

# web/tests/ drives the console of the real program in Chromium.
if(TARRY_CONSOLE)
  add_test(NAME console COMMAND ${NODE} tests/all.js WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web)
  add_test(NAME sign_on COMMAND ${NODE} tests/sign-on.js WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web)
  add_test(NAME console_sign_on COMMAND ${NODE} tests/signing-in.js WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web)
  set_tests_properties(console sign_on console_sign_on PROPERTIES TIMEOUT 600 ENVIRONMENT "TARRY=$<TARGET_FILE:tarry>")
endif()

# The longest begin first, so that none is left to run alone at the end.
set_tests_properties(simulation system_test_scripts system_test_upgrades system_test_scopes PROPERTIES COST 100)
if(TARRY_CONSOLE)
  set_tests_properties(console PROPERTIES COST 200)
endif()
