add_executable(tric-opt tric-opt.cpp ShowAnalyses.cpp)
target_link_libraries(tric-opt PRIVATE TricTransforms MLIROptLib LLVMRemarks)
tric_use_mlir(tric-opt)
