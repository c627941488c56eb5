#!/bin/sh
# Builds the wheel and a stand-alone archive in dist/, for any Linux with glibc 2.17 or later.
# It needs Rust and Python 3.11, and installs its other tools in target/. zig is only the linker
# and C compiler: it can link to an older glibc than this machine has.
set -eu
cd "$(dirname "$0")"
glibc=2.17
target=$(rustc --print host-tuple)
tools="$PWD/target/packaging"

python3 -m venv "$tools"
"$tools/bin/pip" install --quiet 'maturin>=1.9,<2' 'cargo-zigbuild>=0.23,<1' 'ziglang>=0.13,<0.18'
PATH="$tools/bin:$PATH"

maturin build --zig --target "$target" --compatibility "manylinux_$(echo $glibc | tr . _)" --out dist
cargo zigbuild --release --locked --target "$target.$glibc"

binary="target/$target/release/fermisim"
name="$("$binary" --version | tr ' ' -)-${target%%-*}-linux"
rm -rf "${tools:?}/$name"
mkdir "$tools/$name"
cp -R "$binary" README.md CHANGELOG.md LICENSE-* docs "$tools/$name"
tar --create --gzip --owner 0 --group 0 --file "dist/$name.tar.gz" --directory "$tools" "$name"
ls dist
