# An ordinary build compiles all of this too, but has no libFuzzer to link tric-fuzz with.
add_library(TricFuzzTargets OBJECT Targets.cpp Compile.cpp Npy.cpp Simulate.cpp)
target_link_libraries(TricFuzzTargets PUBLIC TricDriver)
target_include_directories(TricFuzzTargets PRIVATE ${PROJECT_SOURCE_DIR}/src)
tric_use_mlir(TricFuzzTargets)

add_executable(tric-replay tric-replay.cpp)
target_link_libraries(tric-replay PRIVATE TricFuzzTargets)

# The mutator's own coverage would only distract the fuzzer.
add_library(TricFuzzEntry OBJECT tric-fuzz.cpp Mutator.cpp)
target_compile_options(TricFuzzEntry PRIVATE -O2 $<$<BOOL:${TRIC_SANITIZE}>:-fno-sanitize=all>
                       $<$<BOOL:${TRIC_SANITIZE}>:-fno-sanitize-coverage=${TRIC_COVERAGE}>)

if(TRIC_SANITIZE)
  add_executable(tric-fuzz)
  target_link_libraries(tric-fuzz PRIVATE TricFuzzEntry TricFuzzTargets)
  # libFuzzer puts libstdc++ first among the libraries, where the sanitizer's shared one would have to be.
  target_link_options(tric-fuzz PRIVATE -fsanitize=fuzzer -static-libasan)
endif()
