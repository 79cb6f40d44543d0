# gpustat_layer(NAME [BELOW...]) compiles the folder src/NAME as the object library layer_NAME.
#
# A static library would let a call in any direction pass. So each layer is also linked into a
# program of its own, with nothing but the layers that it names and theirs: a call the wrong way is an
# undefined symbol there, and fails the build.

set(empty_program "${PROJECT_BINARY_DIR}/layers/main.c")
file(CONFIGURE OUTPUT "${empty_program}" CONTENT "int main(void)\n{\n    return 0;\n}\n")

add_custom_target(check_layers)

function(gpustat_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${name}/*.c")
  add_library(layer_${name} OBJECT ${sources})
  target_link_libraries(layer_${name} PRIVATE gpustat_dependencies)
  set_target_properties(layer_${name} PROPERTIES C_VISIBILITY_PRESET hidden)

  set(objects $<TARGET_OBJECTS:layer_${name}>)
  foreach(below IN LISTS ARGN)
    list(APPEND objects ${objects_of_${below}})
  endforeach()
  list(REMOVE_DUPLICATES objects)
  set(objects_of_${name} ${objects} PARENT_SCOPE)

  add_executable(check_${name} "${empty_program}" ${objects})
  target_link_libraries(check_${name} PRIVATE gpustat_dependencies)
  # The linker would pass over an undefined symbol in code that it discards as unused.
  target_link_options(check_${name} PRIVATE LINKER:--no-gc-sections LINKER:--strip-debug)
  set_target_properties(check_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY layers)
  add_dependencies(check_layers check_${name})
endfunction()
