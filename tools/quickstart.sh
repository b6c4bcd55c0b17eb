#!/usr/bin/env bash
# Builds tric and its simulated driver, compiles the example kernels, and runs one: on the GPU if there is one, else in
# the interpreter.
source "$(dirname "$0")/setup.sh"

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

build tric tric-sim
mkdir -p build/quickstart
show build/bin/tric share/tric/examples/kernels.tri -o build/quickstart/kernels.cubin
show ls build/quickstart
show build/bin/tric run share/tric/examples/kernels.tri --kernel matmul M=200 N=264 K=136
