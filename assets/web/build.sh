#!/usr/bin/env bash
# Builds the window as a folder of static files: assets/web/build.sh [FOLDER], by default target/web.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}
out=${1:-$target/web}
profile=${PROFILE:-release}
# The page meets its size and speed without the desktop's slow link-time optimisation.
export CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16

# The tool must be the very version of the library that the program was linked with.
version=$(cargo pkgid --manifest-path "$root/Cargo.toml" wasm-bindgen | sed 's/.*@//')
PATH=$target/tools/bin:$PATH
if [[ $(wasm-bindgen --version 2>/dev/null) != "wasm-bindgen $version" ]]; then
    cargo install --locked --root "$target/tools" --bin wasm-bindgen --version "$version" wasm-bindgen-cli
fi
if [[ ! -d $(rustc --print target-libdir --target wasm32-unknown-unknown) ]]; then
    rustup target add wasm32-unknown-unknown
fi

cargo rustc --manifest-path "$root/Cargo.toml" --lib --crate-type cdylib --profile "$profile" --target wasm32-unknown-unknown
wasm-bindgen --target web --no-typescript --remove-name-section --out-dir "$out" \
    "$target/wasm32-unknown-unknown/${profile/#dev/debug}/surgelab.wasm"
cp "$root"/assets/web/{index.html,page.js,worker.js} "$out"
cp "$root/assets/fonts/LICENSE.txt" "$out/font-license.txt"
echo "Serve $out with any web server. The program is $(gzip -c "$out/surgelab_bg.wasm" | wc -c) bytes with gzip."
