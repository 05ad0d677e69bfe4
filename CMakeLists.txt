cmake_minimum_required(VERSION 3.21)
project(tenure VERSION 0.1.0 LANGUAGES C DESCRIPTION "Optimises object lifetimes in SSA IR")

option(TENURE_TESTS "Build the tests and examples" OFF)
option(TENURE_PLUGIN "Build the plugin for each LLVM whose headers are found" ${PROJECT_IS_TOP_LEVEL})
option(TENURE_WERROR "Make warnings errors" OFF)
set(TENURE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
                    -Wno-missing-field-initializers $<$<BOOL:${TENURE_WERROR}>:-Werror>)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(YAML REQUIRED yaml-0.1)
pkg_check_modules(XXHASH REQUIRED libxxhash)

file(GLOB models CONFIGURE_DEPENDS models/*.yaml)
set(embedded ${PROJECT_BINARY_DIR}/generated/built_in_models.inc)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} "-DMODELS=${models}" -DOUTPUT=${embedded} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${models} cmake/embed.cmake
  VERBATIM)
add_custom_target(tenure_models DEPENDS ${embedded})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS src/cli/*.c src/launcher/*.c src/swift/*.c
                                                     src/tool/*.c)
list(REMOVE_ITEM sources ${command_sources})
function(add_core name)
  add_library(${name} OBJECT ${sources})
  add_dependencies(${name} tenure_models)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${name} PRIVATE -fno-semantic-interposition)
  # The objects also hold machine code, so that any compiler can link the static library.
  set(across_files "$<$<AND:$<CONFIG:Release>,$<C_COMPILER_ID:GNU>>:-flto=auto;-ffat-lto-objects>")
  target_compile_options(${name} PRIVATE "${across_files}")
  target_include_directories(${name} PRIVATE include src ${PROJECT_BINARY_DIR}/generated
                                             ${XXHASH_INCLUDE_DIRS} ${YAML_INCLUDE_DIRS})
endfunction()

# A compiler cannot load code that needs a sanitizer's runtime, so the plugin is built without.
set(plugin_core tenure_objects)
if(TENURE_PLUGIN AND TENURE_SANITIZE)
  set(plugin_core tenure_plain_objects)
  add_core(${plugin_core})
endif()
if(TENURE_PLUGIN)
  add_subdirectory(plugin)
endif()
if(TENURE_SANITIZE)
  add_compile_options(-DTN_EXACT_ARENAS -fsanitize=${TENURE_SANITIZE} -fno-sanitize-recover=all -g -UNDEBUG)
  add_link_options(-fsanitize=${TENURE_SANITIZE})
endif()

add_core(tenure_objects)
foreach(kind static shared)
  string(TOUPPER ${kind} keyword)
  add_library(tenure_${kind} ${keyword} $<TARGET_OBJECTS:tenure_objects>)
  add_library(tenure::${kind} ALIAS tenure_${kind})
  set_target_properties(tenure_${kind} PROPERTIES OUTPUT_NAME tenure EXPORT_NAME ${kind})
  target_include_directories(tenure_${kind} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(tenure_${kind} PRIVATE ${YAML_LDFLAGS} Threads::Threads)
endforeach()
# Until 1.0, a minor release may change the layout of the public structures.
set_target_properties(tenure_shared PROPERTIES VERSION ${PROJECT_VERSION}
                                               SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_executable(tenure ${command_sources})
target_include_directories(tenure PRIVATE src ${YAML_INCLUDE_DIRS})
target_link_libraries(tenure PRIVATE tenure_static)
# The command finds the plugins from where it lies, so the installed tree can be moved.
include(GNUInstallDirs)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(tenure PRIVATE TN_BIN_TO_LIB="${bin_to_lib}")
add_custom_command(TARGET tenure POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink tenure tenure-cc)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()
if(TENURE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
