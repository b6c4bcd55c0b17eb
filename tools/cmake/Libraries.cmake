# The precompiled header, and the functions that declare tric's libraries.

set(precompiled
    <llvm/ADT/MapVector.h> <llvm/ADT/SetVector.h> <llvm/ADT/StringSet.h> <llvm/ADT/TypeSwitch.h>
    <llvm/IR/IRBuilder.h> <llvm/IR/InlineAsm.h> <llvm/IR/IntrinsicsNVPTX.h> <llvm/IR/Module.h>
    <llvm/Support/FormatVariadic.h>
    <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/Math/IR/Math.h> <mlir/Dialect/SCF/IR/SCF.h>
    <mlir/IR/Builders.h> <mlir/IR/BuiltinOps.h> <mlir/IR/DialectImplementation.h>
    <mlir/IR/IRMapping.h> <mlir/IR/Matchers.h> <mlir/IR/PatternMatch.h> <mlir/IR/TypeUtilities.h>
    <mlir/Interfaces/FunctionInterfaces.h> <mlir/Interfaces/InferIntRangeInterface.h>
    <mlir/Pass/Pass.h> <mlir/Pass/PassManager.h> <mlir/Transforms/GreedyPatternRewriteDriver.h>
    <algorithm> <functional> <map> <memory> <numeric> <optional> <set> <string> <variant> <vector>)

# Code over MLIR spends its time in the prebuilt archives, so -O1 costs nothing and builds faster.
# Assertions stay on in every build.
set(TRIC_MLIR_OPTIONS -O1 -UNDEBUG)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  list(APPEND TRIC_MLIR_OPTIONS -fpch-instantiate-templates "SHELL:-Xclang -fno-pch-timestamp")
  # CMake would also name the header by its absolute path, which keeps checkouts from sharing a cache.
  set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
endif()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(TricPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_precompile_headers(TricPrecompiled PRIVATE ${precompiled})
target_compile_options(TricPrecompiled PRIVATE ${TRIC_MLIR_OPTIONS})
set_target_properties(TricPrecompiled PROPERTIES CXX_COMPILER_LAUNCHER "")
string(SHA256 checksum "${precompiled} ${LLVM_PACKAGE_VERSION} ${CMAKE_CXX_COMPILER_VERSION}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/CMakeFiles/TricPrecompiled.dir/cmake_pch.hxx.pch.sum
     CONTENT ${checksum})

# Gives a target the precompiled header and the generated dialect headers.
function(tric_use_mlir target)
  target_precompile_headers(${target} REUSE_FROM TricPrecompiled)
  target_compile_options(${target} PRIVATE ${TRIC_MLIR_OPTIONS})
  add_dependencies(${target} TricTableGen)
endfunction()

# tric_library(<Name> [MLIR] [USES <library>...]) makes Tric<Name> from the sources in src/<Name>.
function(tric_library name)
  cmake_parse_arguments(ARG "MLIR" "" "USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  add_library(Tric${name} STATIC ${sources})
  target_link_libraries(Tric${name} PUBLIC ${ARG_USES})
  set_target_properties(Tric${name} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
  if(ARG_MLIR)
    tric_use_mlir(Tric${name})
  else()
    target_compile_options(Tric${name} PRIVATE -O2 -UNDEBUG)
    set_target_properties(Tric${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
endfunction()
