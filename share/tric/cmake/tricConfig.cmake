# find_package(tric) reads this from <prefix>/lib/cmake/tric, where the prefix is an installed tree
# or tric's build folder. It gives the program tric::tric, and tric_add_library.

if(NOT TARGET tric::tric)
  get_filename_component(_tric_program "${CMAKE_CURRENT_LIST_DIR}/../../../bin/tric" ABSOLUTE)
  add_executable(tric::tric IMPORTED GLOBAL)
  set_target_properties(tric::tric PROPERTIES IMPORTED_LOCATION "${_tric_program}")
  unset(_tric_program)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/TricAddLibrary.cmake")
