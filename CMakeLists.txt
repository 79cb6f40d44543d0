cmake_minimum_required(VERSION 3.20)
project(slurm-gpustat VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "GPU report for Slurm clusters")

option(GPUSTAT_WERROR "Treat compiler warnings as errors" OFF)
option(GPUSTAT_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(GPUSTAT_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(GPUSTAT_TESTS "Build the tests (needs cmocka and pytest)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/Slurm.cmake)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)
find_package(ZLIB REQUIRED)

add_compile_definitions(_GNU_SOURCE GPUSTAT_VERSION="${PROJECT_VERSION}")
add_compile_options(
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes
  -Wmissing-prototypes -Wvla -Wundef -Wwrite-strings -fstack-protector-strong
  $<$<BOOL:${GPUSTAT_WERROR}>:-Werror>)
if(GPUSTAT_SANITIZE OR GPUSTAT_FUZZ)
  add_compile_definitions(GPUSTAT_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer $<$<BOOL:${GPUSTAT_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=address,undefined)
endif()

include_directories(src)
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/base/*.c src/model/*.c src/report/*.c
     src/store/*.c src/sources/*.c src/views/*.c src/formats/*.c src/client/*.c)
add_library(gpustat STATIC ${core_sources})
target_include_directories(gpustat PUBLIC include)
target_include_directories(gpustat SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
target_compile_definitions(gpustat PRIVATE GPUSTAT_SLURM_API=${SLURM_API}
  GPUSTAT_SLURM_SONAME="libslurm.so.${SLURM_API}" GPUSTAT_SLURM_LIBDIR="${SLURM_LIBRARY_DIR}"
  GPUSTAT_SLURM_CONF="${SLURM_DEFAULT_CONF}")
target_link_libraries(gpustat PUBLIC PkgConfig::JANSSON ZLIB::ZLIB m ${CMAKE_DL_LIBS})

add_library(gpustat_guard STATIC src/guard/log.c src/guard/munge.c src/guard/worker.c)
target_link_libraries(gpustat_guard PUBLIC gpustat)
set_target_properties(gpustat gpustat_guard PROPERTIES C_VISIBILITY_PRESET hidden)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(slurm-gpustat ${cli_sources})
target_link_libraries(slurm-gpustat PRIVATE gpustat_guard rt)
target_compile_definitions(slurm-gpustat PRIVATE
  GPUSTAT_SLURM_SONAME="libslurm.so.${SLURM_API}" GPUSTAT_SLURM_LIBDIR="${SLURM_LIBRARY_DIR}"
  GPUSTAT_SLURM_CONF="${SLURM_DEFAULT_CONF}")

# Not linked with libslurm: its calls go to the copy that srun has loaded.
add_library(spank_gpustat MODULE plugin/spank.c plugin/report.c plugin/stream.c
            plugin/command_line.c)
target_include_directories(spank_gpustat SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
target_link_libraries(spank_gpustat PRIVATE gpustat_guard)
target_link_options(spank_gpustat PRIVATE
  LINKER:--as-needed LINKER:--version-script=${PROJECT_SOURCE_DIR}/plugin/exports.map)
set_target_properties(spank_gpustat PROPERTIES PREFIX ""
                      LINK_DEPENDS ${PROJECT_SOURCE_DIR}/plugin/exports.map)

include(cmake/Install.cmake)

if(GPUSTAT_TESTS OR GPUSTAT_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
