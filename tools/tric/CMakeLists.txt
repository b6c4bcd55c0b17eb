find_package(CLI11 REQUIRED)

add_executable(tric tric.cpp CommandLine.cpp)
target_link_libraries(tric PRIVATE TricDriver CLI11::CLI11)
target_compile_options(tric PRIVATE -UNDEBUG)
target_link_options(tric PRIVATE -Wl,--warn-unresolved-symbols)

# tric finds its kernel library beside its own folder, in the build tree as when it is installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/share/tric ${PROJECT_BINARY_DIR}/share/tric SYMBOLIC)

if(NOT EXISTS ${PROJECT_SOURCE_DIR}/src/Simulator)
  target_sources(tric PRIVATE NoSimulator.cpp)
endif()
