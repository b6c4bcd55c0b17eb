# Two kinds of test: GoogleTest programs for the plain C++ libraries, and lit for everything else.

find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# test/<Name>/*Test.cpp become one program that links Tric<Name>.
foreach(name Support Syntax Target Plan Layout Simulator)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${name}/*Test.cpp)
  if(sources)
    add_executable(${name}Tests ${sources})
    target_link_libraries(${name}Tests PRIVATE Tric${name} GTest::gtest_main)
    set_target_properties(${name}Tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/unit)
  endif()
endforeach()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
