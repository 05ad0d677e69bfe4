# A label names the sanitizer under which `make sanitize` runs a test again.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(python ${PROJECT_SOURCE_DIR}/build/env/bin/python)

foreach(name ir_test graph_test api_test areas_test tally_test views_test regions_test)
  add_executable(${name} unit/${name}.c)
  target_include_directories(${name} PRIVATE ../src)
  target_link_libraries(${name} PRIVATE tenure_static PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/lit)
  set_tests_properties(${name} PROPERTIES LABELS address)
endforeach()
target_link_options(api_test PRIVATE LINKER:--wrap=malloc,--wrap=calloc)

# These give the checker other logs than the passes write.
foreach(name mutate apply_log)
  add_executable(${name} mutation/${name}.c mutation/harness.c)
  target_include_directories(${name} PRIVATE ../src)
  target_link_libraries(${name} PRIVATE tenure_static)
endforeach()

add_executable(erase_unused ../examples/erase_unused.c)
target_link_libraries(erase_unused PRIVATE tenure_shared)

add_test(NAME lit COMMAND /usr/lib/llvm-22/bin/lit -sv -Dbuild=${PROJECT_BINARY_DIR}
                          ${CMAKE_CURRENT_SOURCE_DIR}/lit)
set_tests_properties(lit PROPERTIES LABELS address)

function(add_pytest path)
  add_test(NAME ${path} COMMAND ${python} -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/${path})
  set_tests_properties(${path} PROPERTIES LABELS "${ARGN}" ENVIRONMENT TENURE=$<TARGET_FILE:tenure>)
endfunction()
add_pytest(command address)
add_pytest(generated address)
add_pytest(mutation address)
add_pytest(scale/test_threads.py address thread)
add_pytest(scale/test_limits.py)
add_pytest(plugin address)
add_pytest(numba)
add_pytest(package)
set_tests_properties(numba mutation PROPERTIES COST 1) # The longest start first.

foreach(pair mlir:MLIR ll:LLVM sil:SIL yaml:AUTO)
  string(REPLACE ":" ";" pair ${pair})
  list(POP_FRONT pair kind format)
  add_executable(fuzz_${kind} EXCLUDE_FROM_ALL fuzz/target.c)
  target_compile_definitions(fuzz_${kind} PRIVATE FORMAT=TN_FORMAT_${format})
  target_link_libraries(fuzz_${kind} PRIVATE tenure_static -fsanitize=fuzzer)
endforeach()

# Tells the linter how the benchmark's C is compiled.
add_library(bench_programs OBJECT EXCLUDE_FROM_ALL ../bench/programs/native/scratch.c)
