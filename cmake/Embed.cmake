# gpustat_embed(TARGET FILE...) lets the target's sources include each file as the items of an array
# of char: "NAME.inc" has its bytes, and "NAME.sha256.inc" those of its digest.

function(gpustat_embed target)
  set(folder "${PROJECT_BINARY_DIR}/embedded")
  target_include_directories(${target} PRIVATE "${folder}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})

  foreach(path IN LISTS ARGN)
    cmake_path(GET path FILENAME name)
    file(READ "${PROJECT_SOURCE_DIR}/${path}" bytes HEX)
    file(SHA256 "${PROJECT_SOURCE_DIR}/${path}" digest)

    string(REGEX REPLACE ".." "'\\\\x\\0'," bytes "${bytes}")
    string(REGEX REPLACE ".." "'\\\\x\\0'," digest "${digest}")
    file(CONFIGURE OUTPUT "${folder}/${name}.inc" CONTENT "@bytes@\n" @ONLY)
    file(CONFIGURE OUTPUT "${folder}/${name}.sha256.inc" CONTENT "@digest@\n" @ONLY)
  endforeach()
endfunction()
