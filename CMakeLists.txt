cmake_minimum_required(VERSION 3.20)
project(slurm-gpustat VERSION 0.2.0 LANGUAGES C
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
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate>=1.9)
pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)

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

# What every part of the library is compiled and linked with.
add_library(gpustat_dependencies INTERFACE)
target_include_directories(gpustat_dependencies INTERFACE include src)
target_link_libraries(gpustat_dependencies INTERFACE
  PkgConfig::JANSSON PkgConfig::DEFLATE ZLIB::ZLIB Threads::Threads m ${CMAKE_DL_LIBS})

# Each folder of src, and those that it may call.
include(cmake/Layers.cmake)
gpustat_layer(util)
gpustat_layer(cluster util)
gpustat_layer(limits cluster)
gpustat_layer(sched limits)
gpustat_layer(acct cluster)
gpustat_layer(live acct)
gpustat_layer(slurm sched acct)
gpustat_layer(store limits acct)
gpustat_layer(output util)
gpustat_layer(views sched live output)
gpustat_layer(client slurm store views)

include(cmake/Embed.cmake)
gpustat_embed(layer_output src/output/html/page.css src/output/html/page.js)

target_include_directories(layer_slurm SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
target_compile_definitions(layer_slurm PRIVATE
  GPUSTAT_SLURM_API=${SLURM_API} GPUSTAT_SLURM_SONAME="libslurm.so.${SLURM_API}"
  GPUSTAT_SLURM_LIBDIR="${SLURM_LIBRARY_DIR}" GPUSTAT_SLURM_CONF="${SLURM_DEFAULT_CONF}")

add_library(gpustat STATIC ${objects_of_client})
target_link_libraries(gpustat PUBLIC gpustat_dependencies)
set_target_properties(gpustat PROPERTIES LINKER_LANGUAGE C)
add_dependencies(gpustat check_layers)

# The front ends. top is a library, so that it has unit tests.
file(GLOB top_sources CONFIGURE_DEPENDS src/top/*.c)
add_library(top STATIC ${top_sources})
target_link_libraries(top PUBLIC gpustat PkgConfig::NCURSES)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_library(cli OBJECT ${cli_sources})
target_link_libraries(cli PUBLIC top rt)
add_executable(slurm-gpustat)
target_link_libraries(slurm-gpustat PRIVATE cli)

# Not linked with libslurm: its calls go to the copy that srun has loaded.
file(GLOB plugin_sources CONFIGURE_DEPENDS plugin/*.c)
add_library(plugin OBJECT ${plugin_sources})
target_include_directories(plugin SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
target_link_libraries(plugin PUBLIC gpustat)
add_library(spank_gpustat MODULE)
target_link_libraries(spank_gpustat PRIVATE plugin)
target_link_options(spank_gpustat PRIVATE
  LINKER:--as-needed LINKER:--version-script=${PROJECT_SOURCE_DIR}/plugin/exports.map)
set_target_properties(spank_gpustat PROPERTIES PREFIX ""
                      LINK_DEPENDS ${PROJECT_SOURCE_DIR}/plugin/exports.map)

include(cmake/Install.cmake)

if(GPUSTAT_TESTS OR GPUSTAT_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
