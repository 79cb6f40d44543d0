file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/*_fuzz.c)
add_custom_target(fuzzers)
foreach(source IN LISTS fuzz_targets)
  cmake_path(GET source STEM name)
  string(REPLACE _fuzz "" name ${name})
  add_executable(fuzz_${name} ${source} fuzz/common.c)
  target_link_libraries(fuzz_${name} PRIVATE gpustat)
  add_dependencies(fuzzers fuzz_${name})
  if(GPUSTAT_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE fuzz/replay.c)
  endif()
  file(GLOB inputs CONFIGURE_DEPENDS fuzz/inputs/${name}/*)
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${inputs})
endforeach()
# Not built under libFuzzer, which has its own main, but linted there.
add_library(replay OBJECT EXCLUDE_FROM_ALL fuzz/replay.c)
target_link_libraries(replay PRIVATE gpustat)

add_executable(floor bench/floor.c)
target_include_directories(floor SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
target_link_libraries(floor PRIVATE ${SLURM_LIBRARY})
add_executable(ask bench/ask.c)
target_link_libraries(ask PRIVATE gpustat)
add_executable(submit bench/submit.c)
target_include_directories(submit SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
target_link_libraries(submit PRIVATE ${SLURM_LIBRARY})

if(NOT GPUSTAT_TESTS)
  return()
endif()

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_tests)
  cmake_path(GET source STEM name)
  string(REPLACE _test "" name ${name})
  add_executable(unit_${name} ${source})
  target_link_libraries(unit_${name} PRIVATE gpustat PkgConfig::CMOCKA)
  target_compile_definitions(unit_${name} PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
  add_test(NAME unit_${name} COMMAND unit_${name})
endforeach()
target_link_libraries(unit_top PRIVATE top)
target_sources(unit_command_line PRIVATE ../plugin/command_line.c)

# A caller of the library that lives long, for the system tests.
add_executable(ask_again system/ask_again.c)
target_link_libraries(ask_again PRIVATE gpustat)

# The three front ends again, with allocations that fail on demand.
add_library(starve OBJECT system/starve.c)
target_link_libraries(starve PUBLIC gpustat)
target_link_options(starve INTERFACE LINKER:--wrap=calloc,--wrap=realloc)
add_executable(starved_library system/ask_again.c)
add_executable(starved_command $<TARGET_OBJECTS:cli>)
add_library(starved_plugin MODULE $<TARGET_OBJECTS:plugin>)
target_link_libraries(starved_library PRIVATE starve)
target_link_libraries(starved_command PRIVATE starve top rt)
target_link_libraries(starved_plugin PRIVATE starve)

# Beside the nvidia-smi that run.sh unpacks, which can load no sanitized library.
add_library(nvidia-ml SHARED system/nvml.c)
set_target_properties(nvidia-ml PROPERTIES SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/nvidia)
target_compile_options(nvidia-ml PRIVATE -fno-sanitize=all)
target_link_options(nvidia-ml PRIVATE -fno-sanitize=all)

# The system's own Python first: that is the one that its pytest package serves.
find_program(PYTHON python3 HINTS /usr/bin REQUIRED)
set(environment GPUSTAT_BUILD=${PROJECT_BINARY_DIR} SLURM_ROOT=${SLURM_ROOT} SLURM_CONF=/nonexistent)
if(GPUSTAT_SANITIZE)
  # srun can load a sanitized plugin only with the runtime preloaded.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE libasan OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment GPUSTAT_ASAN=${libasan})
endif()
file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
foreach(source IN LISTS system_tests)
  cmake_path(GET source STEM name)
  string(REPLACE test_ "" name ${name})
  add_test(NAME system_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${PYTHON} -B -m pytest -q -rs -p no:cacheprovider --tb=short ${source})
  # A file whose tests could not all run shows as skipped, unless one failed.
  set_tests_properties(system_${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900
                       SKIP_RETURN_CODE 77)
endforeach()
# The longest start first, so that none of them runs alone at the end.
set_tests_properties(system_living system_scheduler system_why system_install system_limits
                     system_free PROPERTIES COST 1000)
