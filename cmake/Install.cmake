# What `cmake --install` places, and the packages that `cpack` makes.

set(plugin_dir "${CMAKE_INSTALL_LIBDIR}/slurm-gpustat")
set(examples_dir "${CMAKE_INSTALL_DATADIR}/slurm-gpustat/examples")
set(completion_dir "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
set(units_dir lib/systemd/system)
set(pkgconfig_dir "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

set(folders "${CMAKE_INSTALL_BINDIR}" "${plugin_dir}" "${examples_dir}" "${completion_dir}"
    "${CMAKE_INSTALL_MANDIR}/man1" "${CMAKE_INSTALL_MANDIR}/man8" "${CMAKE_INSTALL_DOCDIR}"
    "${pkgconfig_dir}" "${CMAKE_INSTALL_INCLUDEDIR}/gpustat" "${units_dir}")
install(CODE "
  set(folders [[${folders}]])
  include([[${CMAKE_CURRENT_LIST_DIR}/InstallFolders.cmake]])")

install(TARGETS slurm-gpustat)
install(TARGETS spank_gpustat DESTINATION "${plugin_dir}")
install(FILES docs/man/slurm-gpustat.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES docs/man/spank_gpustat.8 DESTINATION "${CMAKE_INSTALL_MANDIR}/man8")
install(FILES src/cli/completion.bash RENAME slurm-gpustat DESTINATION "${completion_dir}")
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN man EXCLUDE)

file(RELATIVE_PATH libdir_to_includedir "${CMAKE_INSTALL_FULL_LIBDIR}"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/gpustat.pc.in gpustat.pc @ONLY)
install(TARGETS gpustat)
install(DIRECTORY include/gpustat TYPE INCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/gpustat.pc" DESTINATION "${pkgconfig_dir}")

# The examples hold absolute paths, and --prefix can still change those at install time.
file(GLOB examples CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/install/*")
install(CODE "
  set(examples [[${examples}]])
  set(bindir [[${CMAKE_INSTALL_BINDIR}]])
  set(plugin_dir [[${plugin_dir}]])
  set(examples_dir [[${examples_dir}]])
  set(units_dir [[${units_dir}]])
  include([[${CMAKE_CURRENT_LIST_DIR}/InstallExamples.cmake]])")

set(CPACK_GENERATOR DEB RPM)
set(CPACK_PACKAGE_CONTACT "slurm-gpustat maintainers")
set(CPACK_PACKAGE_VENDOR "${CPACK_PACKAGE_CONTACT}")
set(CPACK_PACKAGE_DESCRIPTION "Shows which GPUs the scheduler would grant, who holds the others, \
and who leaves them idle.\nBuilt for Slurm ${SLURM_RELEASE}. License: GPL-2.0-or-later.")
set(CPACK_STRIP_FILES ON)
string(REGEX REPLACE "\\..*" "" year "${SLURM_RELEASE}")
string(REGEX REPLACE ".*\\.0?" "" month "${SLURM_RELEASE}")
math(EXPR month "${month} + 1")
set(next_release "${year}.${month}")

# libslurm is loaded at run time, so the packaging tools cannot find this dependency themselves.
# Debian names the library after its soname; SchedMD's own packages have it in slurm-smd.
set(library "libslurm${SLURM_API} | libslurm${SLURM_API}t64")
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "${library} | slurm-smd (>= ${SLURM_RELEASE}), ${library} | slurm-smd (<< ${next_release})")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "logrotate, openssh-client, libjansson-dev, libdeflate-dev, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_RELEASE "1+slurm${SLURM_RELEASE}")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
file(CONFIGURE OUTPUT conffiles CONTENT "/etc/logrotate.d/slurm-gpustat\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_BINARY_DIR}/conffiles")

set(CPACK_RPM_PACKAGE_REQUIRES "libslurm.so.${SLURM_API}")
if(CMAKE_SIZEOF_VOID_P EQUAL 8)
  string(APPEND CPACK_RPM_PACKAGE_REQUIRES "()(64bit)")
endif()
set(CPACK_RPM_PACKAGE_CONFLICTS "slurm < ${SLURM_RELEASE}, slurm >= ${next_release}")
set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
set(CPACK_RPM_PACKAGE_LICENSE GPL-2.0-or-later)
set(CPACK_RPM_PACKAGE_RELEASE "1.slurm${SLURM_RELEASE}")
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_RELOCATABLE OFF)
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/share/man /usr/share/man/man1 /usr/share/man/man8 /usr/share/bash-completion
    /usr/share/bash-completion/completions "/usr/${pkgconfig_dir}" /usr/lib/systemd
    /usr/lib/systemd/system /etc/logrotate.d)
set(CPACK_RPM_USER_FILELIST "%config(noreplace) /etc/logrotate.d/slurm-gpustat")
# gpustat.pc would otherwise bring development packages to every login node.
set(CPACK_RPM_SPEC_MORE_DEFINE "%define __requires_exclude_from [.]pc$")
include(CPack)
