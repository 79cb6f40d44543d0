# Finds Slurm under SLURM_ROOT, else beside the sinfo on PATH, else in the system's folders. Sets:
#   SLURM_INCLUDE_DIR, SLURM_LIBRARY, SLURM_LIBRARY_DIR, SLURM_PREFIX
#   SLURM_RELEASE       such as 22.05
#   SLURM_API           the number in libslurm's soname
#   SLURM_DEFAULT_CONF  the slurm.conf that libslurm looks for

set(SLURM_ROOT "$ENV{SLURM_ROOT}" CACHE PATH "The prefix that Slurm is installed under")

# Nothing found is cached: after an upgrade of Slurm, the next configure must see the new one.
unset(SLURM_INCLUDE_DIR CACHE)
unset(SLURM_LIBRARY CACHE)
unset(SLURM_SINFO CACHE)
if(SLURM_ROOT)
  set(where PATHS "${SLURM_ROOT}" NO_DEFAULT_PATH)
else()
  find_program(SLURM_SINFO sinfo)
  if(SLURM_SINFO)
    file(REAL_PATH "${SLURM_SINFO}" sinfo)
    cmake_path(GET sinfo PARENT_PATH bin)
    cmake_path(GET bin PARENT_PATH prefix)
    set(where HINTS "${prefix}")
  endif()
endif()
find_path(SLURM_INCLUDE_DIR slurm/slurm.h ${where} PATH_SUFFIXES include)
if(NOT SLURM_INCLUDE_DIR)
  message(FATAL_ERROR "Slurm's headers were not found. Install libslurm-dev or slurm-devel, or "
                      "name Slurm's prefix with -DSLURM_ROOT=DIR.")
endif()
cmake_path(GET SLURM_INCLUDE_DIR PARENT_PATH SLURM_PREFIX)

set(version_line "")
foreach(header slurm_version.h slurm.h)
  set(path "${SLURM_INCLUDE_DIR}/slurm/${header}")
  if(EXISTS "${path}" AND NOT version_line)
    file(STRINGS "${path}" version_line REGEX "define[ \t]+SLURM_VERSION_NUMBER[ \t]+0x")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  endif()
endforeach()
if(NOT version_line MATCHES "(0x[0-9a-fA-F]+)")
  message(FATAL_ERROR "The headers in ${SLURM_INCLUDE_DIR}/slurm do not say which Slurm they are.")
endif()
math(EXPR year "${CMAKE_MATCH_1} >> 16")
math(EXPR month "((${CMAKE_MATCH_1} >> 8) & 255) + 100")
string(SUBSTRING "${month}" 1 2 month)
set(SLURM_RELEASE "${year}.${month}")
if(SLURM_RELEASE VERSION_LESS 22.05)
  message(FATAL_ERROR "slurm-gpustat needs Slurm 22.05 or later, but ${SLURM_PREFIX} has "
                      "${SLURM_RELEASE}. Upgrade Slurm, or name another with -DSLURM_ROOT=DIR.")
endif()

# The library must come from the same prefix as the headers.
find_library(SLURM_LIBRARY libslurm.so PATHS "${SLURM_PREFIX}" NO_DEFAULT_PATH
             PATH_SUFFIXES lib64 lib "lib/${CMAKE_LIBRARY_ARCHITECTURE}")
if(SLURM_LIBRARY)
  file(REAL_PATH "${SLURM_LIBRARY}" library)
endif()
if(NOT library MATCHES "libslurm\\.so\\.([0-9]+)[.0-9]*$")
  message(FATAL_ERROR "${SLURM_PREFIX} has Slurm's headers but no libslurm.so that leads to a "
                      "numbered library. Name Slurm's prefix with -DSLURM_ROOT=DIR.")
endif()
set(SLURM_API "${CMAKE_MATCH_1}")
cmake_path(GET library PARENT_PATH SLURM_LIBRARY_DIR)

file(STRINGS "${library}" SLURM_DEFAULT_CONF REGEX "^/[^ %]*/slurm\\.conf$")
list(FILTER SLURM_DEFAULT_CONF EXCLUDE REGEX "^/run/")
list(APPEND SLURM_DEFAULT_CONF /etc/slurm/slurm.conf)
list(GET SLURM_DEFAULT_CONF 0 SLURM_DEFAULT_CONF)

message(STATUS "Slurm ${SLURM_RELEASE}: ${library}")
# For quickstart.sh.
file(WRITE "${PROJECT_BINARY_DIR}/slurm-conf-path" "${SLURM_DEFAULT_CONF}\n")
