find_package(CLI11 REQUIRED)

add_executable(tric tric.cpp CommandLine.cpp)
target_link_libraries(tric PRIVATE TricDriver CLI11::CLI11)
target_compile_options(tric PRIVATE -UNDEBUG)
