# cmake -S share/tric/examples -B build/example -DCMAKE_PREFIX_PATH=$PWD/build
# cmake --build build/example && build/example/multiply
#
# With no GPU, add -DKERNEL_ARCHITECTURES=compute_90a, and run it with
# TRIC_DRIVER=build/lib/libtric-sim.so.

cmake_minimum_required(VERSION 3.22)
project(multiply C)

set(KERNEL_ARCHITECTURES sm_90 CACHE STRING "The GPUs to compile the kernels for")

find_package(tric REQUIRED)
tric_add_library(kernels SOURCES kernels.tri ARCHITECTURES ${KERNEL_ARCHITECTURES})

add_executable(multiply multiply.c)
set_target_properties(multiply PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(multiply PRIVATE kernels)
