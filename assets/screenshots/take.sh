#!/usr/bin/env bash
# Starts the real window under Xvfb, walks through it by keyboard, and saves a picture of each screen.
#
#     assets/screenshots/take.sh                   builds the program, and replaces the pictures beside this script
#     assets/screenshots/take.sh --check PROGRAM   only checks that PROGRAM opens, draws curves and answers a key
#
# Needs xvfb, xdotool and imagemagick.
set -euo pipefail

if [[ -z ${SURGELAB_INSIDE_XVFB:-} ]]; then
    SURGELAB_INSIDE_XVFB=1 exec xvfb-run --auto-servernum --server-args="-screen 0 1440x900x24 -noreset" bash "$0" "$@"
fi

here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
export XDG_CONFIG_HOME=$scratch
unset WAYLAND_DISPLAY
running=
trap '[[ -z $running ]] || kill "$running"; rm -rf "$scratch"' EXIT

fail() {
    echo "error: $1" >&2
    exit 1
}

# Waits until the program has used no processor time for a second, which also shows that an idle window rests.
settle() {
    local before now
    for _ in $(seq 600); do
        now=$(cut -d' ' -f14,15 "/proc/$running/stat") || fail "the window has gone"
        [[ $now == "${before:-}" ]] && return
        before=$now
        sleep 1
    done
    fail "the window never came to rest"
}

start() {
    [[ -z $running ]] || { kill "$running" && wait "$running"; } || true
    rm -rf "$scratch/surgelab"
    "$program" lab "$@" &
    running=$!
    window=$(timeout 60 xdotool search --sync --onlyvisible --pid "$running") || fail "no window opened"
    # With no window manager, keys are lost until the window is given the focus.
    xdotool windowfocus --sync "$window" mousemove 720 2
    settle
}

press() {
    for key in "$@"; do
        xdotool key "$key" sleep 1
    done
    settle
}

click() {
    xdotool mousemove "$1" "$2" sleep 0.5 click 1 sleep 0.5 mousemove 720 2
    settle
}

save() {
    import -window "$window" -strip "$out/$1.png"
}

if [[ ${1:-} == --check ]]; then
    program=$2 out=$scratch
    start retry-storm --replications 2
    save before
    # The colour of the goodput curve in the dark theme.
    convert "$out/before.png" -crop 380x200+320+400 -format %c histogram:info:"$scratch/colours"
    grep -qi '#2FC796' "$scratch/colours" || fail "the window shows no curves"
    press v
    save after
    ! cmp -s "$out/before.png" "$out/after.png" || fail "the window did not answer a key"
    echo "The window opened, drew its curves, ran a variant and came to rest."
    exit
fi

if [[ -z ${SURGELAB:-} ]]; then
    cargo build --release --manifest-path "$here/../../Cargo.toml"
fi
program=${SURGELAB:-${CARGO_TARGET_DIR:-$here/../../target}/release/surgelab} out=$here

start retry-storm
save lab
press p v v v t
save baseline
press t g
save gallery
start agent-fan-out
press w
save waterfall
start lesson-3
press n n n
click 154 231
save lesson
start retry-storm
press e
click 600 190
save editor
click 84 56
click 212 465
press x Escape
save text
start storm-map
save sweep
