# A label names the sanitizer under which `make sanitize` runs a test again.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB units CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS units)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ../src)
  target_link_libraries(${name} PRIVATE tenure_static PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS address)
endforeach()

add_executable(erase_unused ../examples/erase_unused.c)
target_link_libraries(erase_unused PRIVATE tenure_shared)
