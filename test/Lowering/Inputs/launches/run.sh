#!/bin/sh
# run.sh TRIC large|small [TRIC'S OPTIONS]: launches from C, with nothing but tric and gcc.
# `large` fills tensors of more than 2^31 and 2^32 elements; `small` suits the simulator.
set -eu
tric=$1 size=$2
shift 2
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$tric" "$here/kernels.tri" "$@" -o "$work/kernels.cubin"
"$tric" "$here/talk.tri" "$@" --checked -o "$work/talk.cubin"
for program in fill talk; do
    gcc -std=c99 -O1 -Wall -Wextra -pedantic -Werror -I "$work" "$here/$program.c" -ldl -o "$work/$program"
done

for kernel in pointers slices flat; do
    if [ "$size" = large ]; then
        "$work/fill" $kernel 32768 65520 # Just under 2^31, where 32-bit offsets still do.
        "$work/fill" $kernel 70000 32768 # Aligned rows, and `pointers` has a tall grid too.
        "$work/fill" $kernel 70001 61447 # Odd rows, past 2^32.
    else
        "$work/fill" $kernel 20 1056
        "$work/fill" $kernel 21 1031
    fi
done
"$work/fill" rows 65600 3

says() {
    grep -F -- "$1" "$work/said" || { echo "missing \"$1\" in:"; cat "$work/said"; exit 1; }
}
"$work/talk" 3 >"$work/said"
says "n is 3 and its half is 1.5"
says "[1] = 3"
if "$work/talk" 9 >"$work/said" 2>&1; then
    echo "a failed assert did not fail the launch"
    exit 1
fi
says "talk.tri:5:5: error: assertion failed: n is too large"
says "status: "
echo "all passed"
