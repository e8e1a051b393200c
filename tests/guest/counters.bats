#!/usr/bin/env bats
# Counters that meet other users of the PMU, and programs that close them.
load helpers
load ../cli/programs

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    guest_cc -O2 -pthread -o marked "$PMUBENCH_SRC/tests/tools/marked.c" -lpmubench
    boot --file marked --program tests/tools/hold_counters <<'END'
stat='pmubench stat -r 3 --format json'
record beside hold_counters --flexible 1 $stat -e r8,r08,r008 -- ./marked loop 1000
record taken $stat -e instructions:u,page-faults:u -- hold_counters 6 ./marked nested
record reuses $stat -e instructions:u,page-faults:u -- ./marked reuses
record mapped $stat -e instructions:u -- ./marked reuses
record alone env EVENTS=instructions:u ./marked alone
record lacks env EVENTS=instructions:u,r03:u ./marked alone
sysctl -w kernel.perf_user_access=0
record late $stat -e instructions:u -- ./marked late 1000
record by-syscall $stat -e instructions:u,page-faults:u -- ./marked reuses
END
}

@test "stat plans its passes around a system-wide profiler" {
    replay 0 beside
    holds '(.passes | length) == 2 and all(.rows[] | select(.source != "histogram").samples[]; . != null)'
    holds '[.rows[] | select(.benchmark == "loop" and .mode == "user") | .value] == [2001, 2001, 2001]'
}

@test "page faults are counted while another user holds the whole PMU" {
    replay 3 taken
    holds '.rows[] | select(.event == "instructions") | .value == null and .reason.code == "not-counted"'
    holds "$(row inner page-faults) | .value == 100"
    holds "$(row hold_counters page-faults) | .value > 1064"
}

@test "counters are opened again after the program has closed them" {
    local name
    for name in reuses by-syscall; do
        replay 3 $name
        holds 'all(.failures[]; .code == "not-counted" and .benchmark == "across")'
        holds "$(row after page-faults) | .value == 20"
        holds "$(row after instructions) | .value > 20 and .value < 200"
    done
    holds "$(row across instructions) | .value == null"
}

@test "counters that are read in user space do not miss their descriptors" {
    replay 0 mapped
    holds "$(row across instructions) | .value > 0"
}

@test "a program that measures itself says that the machine is emulated" {
    replay 0 alone
    holds '.machine.emulated and .machine.hypervisor == "QEMU"'
}

@test "a region is still exact once the program has started a thread" {
    replay 0 late
    holds '[.passes[].read_path] == ["read"]'
    holds "$(row loop instructions) | .value == 2001"
}

@test "pmb_open refuses a code that the core lacks, which would read 0" {
    replay 1 lacks
    contains "$stderr" 'does not implement the event'
}
