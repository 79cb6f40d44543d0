# Runs at install time: writes the examples and the timer's files with the paths of this installation.
cmake_policy(VERSION 3.20)
foreach(folder bindir plugin_dir examples_dir units_dir)
  if(NOT IS_ABSOLUTE "${${folder}}")
    get_filename_component(${folder} "${CMAKE_INSTALL_PREFIX}/${${folder}}" ABSOLUTE)
  endif()
endforeach()
if(plugin_dir MATCHES "[ \t#]")
  message(WARNING "plugstack.conf cannot name a path with a space or '#', as in '${plugin_dir}'; "
                  "copy the plugin to another folder before you enable it")
endif()
if(bindir MATCHES "[\"$%`]")
  message(WARNING "cron, systemd or the shell would misread '${bindir}'; "
                  "escape the path in the examples that you use")
endif()

function(place source target)
  message(STATUS "Installing: $ENV{DESTDIR}${target}")
  configure_file("${source}" "$ENV{DESTDIR}${target}" @ONLY FILE_PERMISSIONS
                 OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ ${ARGN})
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${target}" PARENT_SCOPE)
endfunction()

foreach(example IN LISTS examples)
  get_filename_component(name "${example}" NAME)
  if(name STREQUAL "slurm-gpustat-refresh.sh")
    place("${example}" "${plugin_dir}/${name}" OWNER_EXECUTE GROUP_EXECUTE WORLD_EXECUTE)
  elseif(name STREQUAL "gpu-idle-mail")
    place("${example}" "${examples_dir}/${name}" OWNER_EXECUTE GROUP_EXECUTE WORLD_EXECUTE)
  else()
    place("${example}" "${examples_dir}/${name}")
  endif()

  # The timer is there to be enabled, and is not yet.
  if(name MATCHES "[.](service|timer)$")
    place("${example}" "${units_dir}/${name}")
  endif()
  # Only a package has a say in /etc.
  if(name MATCHES "[.]logrotate$" AND CMAKE_INSTALL_PREFIX STREQUAL "/usr")
    execute_process(COMMAND sh -c [[umask 022 && mkdir -p -- "$0"]] "$ENV{DESTDIR}/etc/logrotate.d")
    place("${example}" /etc/logrotate.d/slurm-gpustat)
  endif()
endforeach()
