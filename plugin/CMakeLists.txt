# One plugin for each LLVM whose headers are found. It links no LLVM: its host has one.
if(NOT DEFINED TENURE_LLVM)
  foreach(name llvm-config-22 llvm-config-21 llvm-config-20 llvm-config-19 llvm-config)
    unset(config)
    find_program(config ${name} NO_CACHE)
    if(config)
      list(APPEND TENURE_LLVM ${config})
    endif()
  endforeach()
endif()

file(GLOB plugin_sources CONFIGURE_DEPENDS *.c *.cpp fortran/*.c fortran/*.cpp)
file(GLOB c_sources *.c fortran/*.c)
set_source_files_properties(${c_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(config IN LISTS TENURE_LLVM)
  execute_process(COMMAND ${config} --version OUTPUT_VARIABLE version COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${config} --includedir OUTPUT_VARIABLE headers OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REGEX MATCH "^[0-9]+" version "${version}")
  set(plugin tenure-llvm-${version})
  if(version LESS 19 OR version GREATER 22 OR TARGET ${plugin} OR NOT EXISTS ${headers}/llvm/Passes/PassBuilder.h)
    continue()
  endif()
  enable_language(CXX)
  add_library(${plugin} MODULE ${plugin_sources} $<TARGET_OBJECTS:${plugin_core}>)
  set_target_properties(${plugin} PROPERTIES CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden
                                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  # As one unit, the C++ reads LLVM's headers once.
  set_target_properties(${plugin} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${plugin} PRIVATE ../include ../src)
  target_include_directories(${plugin} SYSTEM PRIVATE ${headers})
  # Little time is spent in the C++, and LLVM's headers are slow to compile with more.
  target_compile_options(${plugin} PRIVATE -Werror=switch "$<$<COMPILE_LANGUAGE:CXX>:-fno-rtti;-fno-exceptions;-O1;-g0>")
  # A host that lacks a symbol then refuses the plugin at once, and not in the middle of a run.
  target_link_options(${plugin} PRIVATE LINKER:-z,now)
  # The core's objects hold machine code too, so it need not be optimised anew for each plugin.
  target_link_options(${plugin} PRIVATE $<$<C_COMPILER_ID:GNU>:-fno-lto>)
  target_link_libraries(${plugin} PRIVATE ${YAML_LDFLAGS} Threads::Threads)
  list(APPEND plugins ${plugin})
endforeach()

if(NOT plugins)
  message(WARNING "No headers of LLVM 19 to 22 were found, so the plugin is not built.")
endif()
set(plugins ${plugins} PARENT_SCOPE)
