# The headers that carry the version, the CUDA toolkit's place and the C runtime's text into tric.

find_program(TRIC_PTXAS ptxas HINTS ENV CUDA_PATH ENV CUDA_HOME
             PATHS /usr/local/cuda ${PROJECT_SOURCE_DIR}/.cache/cuda PATH_SUFFIXES bin)
set(cuda_root "")
if(TRIC_PTXAS)
  file(REAL_PATH ${TRIC_PTXAS} cuda_root)
  cmake_path(GET cuda_root PARENT_PATH cuda_root)
  cmake_path(GET cuda_root PARENT_PATH cuda_root)
endif()
set(TRIC_CUDA_ROOT ${cuda_root})

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/tric/Config.h @ONLY CONTENT [[
#pragma once
namespace tric::config {
inline constexpr char version[] = "@PROJECT_VERSION@";
inline constexpr char cudaRoot[] = R"text(@TRIC_CUDA_ROOT@)text";
}
]])

set(definitions "")
foreach(part interface integers floats driver checks launch memory)
  set(path ${PROJECT_SOURCE_DIR}/share/tric/runtime/${part}.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(APPEND definitions "inline constexpr char ${part}[] = R\"text(${text})text\";\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/tric/RuntimeText.h @ONLY CONTENT [[
#pragma once
namespace tric::runtime_text {
@definitions@}
]])
