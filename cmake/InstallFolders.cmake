# Runs at install time, before the files are copied. CMake would make the folders under the builder's
# umask, and everyone's srun must be able to reach the plugin.
cmake_policy(VERSION 3.20)
foreach(folder IN LISTS folders)
  if(NOT IS_ABSOLUTE "${folder}")
    get_filename_component(folder "${CMAKE_INSTALL_PREFIX}/${folder}" ABSOLUTE)
  endif()
  execute_process(COMMAND sh -c [[umask 022 && mkdir -p -- "$0"]] "$ENV{DESTDIR}${folder}"
                  COMMAND_ERROR_IS_FATAL ANY)
endforeach()
