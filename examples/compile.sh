#!/bin/sh
# Compiles the examples to the PTX that is kept beside them, so that they run without a compiler.
# With a folder, such as studies, it compiles the kernels there instead. Needs clang 16.
set -eu
export FERMISIM_CLANG="${FERMISIM_CLANG:-clang-16}"
cd "${1:-$(dirname "$0")}"
for source in *.cu; do
    architecture=sm_20
    if grep -q __shfl "$source"; then architecture=sm_70; fi
    "${FERMISIM:-fermisim}" cc -ptx -lineinfo -arch "$architecture" "$source" -o "${source%.cu}.ptx"
done
