# shellcheck shell=bash
# Set-up and checks shared by install-test, bundle-test and package-test.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_DATA_HOME=$scratch/data
cat >overflow.cl <<'KERNEL'
__kernel void grow(__global float *x)
{
    x[get_global_id(0)] = exp(100 + x[get_global_id(0)]);
}
KERNEL

fail() { echo "FAIL: $*" && exit 1; }

# check_installation PREFIX: the installed kwb runs kernels with its own workers, relay and scenarios,
# keeps a history, and has no link or path back to the source checkout.
check_installation() {
    local csv via
    for via in "" env; do
        csv=$("$1/bin/kwb" run trial-division/fixed --device cpu --range 1e3:1e5:x10 --samples 1 --csv - ${via:+--via "$via"})
        [[ $csv == *,9592,99991* ]] || fail "the installed kwb gave: $csv"
    done
    cp -r "$1/share/kernel-workbench/kernels/bigint-add" .
    "$1/bin/kwb" run bigint-add/tuned.toml --device cpu --range 10 --samples 1 >/dev/null ||
        fail "a copy of a built-in scenario's folder does not run"
    "$1/bin/kwb" export last --plot chart.png >/dev/null || fail "kwb export found no history, or drew no chart"
    echo '__kernel void dots(__global uchar *p) { p[get_global_id(1) * 16 + get_global_id(0)] = 9; }' >dots.cl
    env -u DISPLAY -u QT_QPA_PLATFORM "$1/bin/kwb" run dots.cl --device cpu --range 16 --arg p=256 --dump p=dots.jpg >/dev/null ||
        fail "the installed kwb cannot write a JPEG"
    local watched
    watched=$("$1/bin/kwb" watch --on none -- "$1/bin/kwb" run dots.cl --device cpu --range 16 --arg p=256 2>&1 >/dev/null)
    [[ $watched =~ dots\ +opencl ]] || fail "the installed kwb watch saw no launch: $watched"
    [[ -f $1/share/doc/kernel-workbench/docs/window.png ]] || fail "the manual is not installed"
    local checkout_references
    checkout_references=$(find "$1"/bin/{kwb*,kernel-workbench} "$1"/{lib,share}/kernel-workbench -type l 2>/dev/null || true
        grep -rlsF "$root" "$1"/bin/{kwb*,kernel-workbench} "$1"/{lib,share}/kernel-workbench || true)
    [[ -z $checkout_references ]] || fail "these files refer to the source checkout: $checkout_references"
}

# diagnosis PREFIX: prints the installed kwb's diagnosis of overflow.cl, on one line.
diagnosis() {
    "$1/bin/kwb" diagnose overflow.cl --device cpu --range 64 | tr -s ' \n' ' ' || true
}

# check_diagnosis_finds_line PREFIX: the installed parser and Oclgrind plugin find the line of the overflow.
check_diagnosis_finds_line() {
    local text
    text=$(diagnosis "$1")
    [[ $text == *"fp-overflow at overflow.cl:3"* ]] || fail "no line was named: $text"
    [[ $text == *"Checks on the device looked"*"Oclgrind looked"* ]] || fail "a check did not run: $text"
}
