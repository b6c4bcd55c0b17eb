add_library(tric-sim SHARED Exports.cpp)
target_link_libraries(tric-sim PRIVATE TricSimulator)
target_link_options(tric-sim PRIVATE -Wl,--exclude-libs,ALL)
