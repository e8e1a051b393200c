# What every command-line test loads. tests/README.md describes it.

bats_require_minimum_version 1.5.0

PMUBENCH_SRC=${PMUBENCH_SRC:-$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)}
PMUBENCH_BUILD=${PMUBENCH_BUILD:-$PMUBENCH_SRC/build}
export PMUBENCH_SRC PMUBENCH_BUILD
export PMUBENCH=${PMUBENCH:-$PMUBENCH_BUILD/pmubench}
export FIXTURES=$PMUBENCH_SRC/tests/fixtures
export PYTHON=${PYTHON:-/usr/bin/python3}
SIM_KERNEL=${XDG_CACHE_HOME:-$HOME/.cache}/pmubench/simulator/vmlinuz-$(uname -m)
export PATH=${PMUBENCH%/*}:$PATH
# jq 1.7 compares numbers as they were written, and jansson's versions write them differently.
export BY_VALUE='(.. | numbers) += 0'
unset COLUMNS NO_COLOR

# A file that needs a setup of its own starts it with this same line.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# exits STATUS COMMAND...: runs it, leaves $output and $stderr, and checks the status.
exits() {
    run --separate-stderr "${@:2}"
    ((status == $1)) || fail "expected exit $1, got $status from: ${*:2}" "$stderr"
}

# contains TEXT PART, lacks TEXT PART
contains() {
    [[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"
}

lacks() {
    [[ $1 != *"$2"* ]] || fail "did not expect to find: $2" "in: $1"
}

# equals ACTUAL EXPECTED
equals() {
    [[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

# holds FILTER [FILE]: the jq filter gives only `true`, and at least once, for FILE or else $output.
holds() {
    local answer
    if (($# > 1)); then
        answer=$(jq -c "[$1] | unique" "$2")
    else
        answer=$(jq -c "[$1] | unique" <<<"$output")
    fi
    [[ $answer == '[true]' ]] || fail "expected [true], got $answer from: $1"
}

# eventually COMMAND...: waits for up to a minute until it succeeds.
eventually() {
    local tries
    for ((tries = 0; tries < 1200; tries++)); do
        "$@" && return
        sleep 0.05
    done
    fail "never came true: $*"
}

# has_ended PID: true of a zombie too.
has_ended() {
    [[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

# pick X86 AARCH64: prints the one for this machine.
pick() {
    if [[ $(uname -m) == x86_64 ]]; then printf '%s\n' "$1"; else printf '%s\n' "$2"; fi
}

needs() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
}

needs_python() {
    local module
    for module; do
        "$PYTHON" -c "import importlib.util as u, sys; sys.exit(not u.find_spec('$module'))" ||
            skip "$PYTHON lacks $module"
    done
}

needs_vendor() {
    [[ -d ${PMUBENCH_VENDOR-} ]] || skip 'PMUBENCH_VENDOR names no folder'
}

# Asks the kernel and not pmubench, so that a broken pmubench cannot turn a failure into a skip.
can_count() {
    "$PMUBENCH_BUILD/tests/tools/can_count" "$@"
}

needs_perf_event() {
    can_count page-faults || skip 'perf_event is forbidden here'
}

needs_kernel_mode() {
    can_count page-faults kernel || skip 'counting in kernel mode is forbidden here'
}

needs_pmu() {
    can_count instructions || skip 'no hardware counters here'
}

needs_breakpoints() {
    can_count breakpoint || skip 'no hardware breakpoints here'
}

needs_huge_pages() {
    "$PMUBENCH_BUILD/tests/tools/can_get" huge-pages || skip 'no transparent huge pages here'
}

needs_two_cpus() {
    (($(nproc) >= 2)) || skip 'needs two CPUs'
}

needs_no_pmu() {
    ! can_count instructions || skip 'this machine has hardware counters'
}

# For tests that cap the address space or measure memory, which AddressSanitizer upsets.
needs_no_sanitizer() {
    ! grep -q __asan_init "$PMUBENCH" || skip 'built with AddressSanitizer'
}

# The guest is the program under test, and cannot host AddressSanitizer.
needs_simulator() {
    needs_no_sanitizer
    needs "qemu-system-$(uname -m)"
    [[ -r $SIM_KERNEL ]] || skip 'no Linux for the simulator; run pmubench fetch-guest'
    [[ $(getconf PAGESIZE) == 4096 ]] || skip 'the simulator needs 4 KiB pages'
}

needs_x86() {
    [[ $(uname -m) == x86_64 ]] || skip 'needs x86-64'
}
