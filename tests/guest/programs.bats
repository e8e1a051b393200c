#!/usr/bin/env bats
# `stat` and libpmubench on a real PMU driver.
load helpers
load ../cli/programs

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    guest_cc -O2 -pthread -o marked "$PMUBENCH_SRC/tests/tools/marked.c" -lpmubench
    guest_cc -O2 -pthread -o workload "$PMUBENCH_SRC/tests/tools/workload.c" "$HUGE_TEXT"
    boot --file marked --file workload --program tests/tools/hold_counters <<'END'
stat='pmubench stat -r 3 --format json'
# Raw 0x08 counts instructions too: this is ten counters, where the PMU has six.
many=instructions,r8,r08,r008,r0008
for turns in 1 1000 5000000; do
    record loop$turns $stat -e instructions -- ./marked loop $turns
done
record passes $stat -e $many -- ./marked loop 1000
record short $stat -e instructions -- ./workload spin 1000000
record long $stat -e instructions -- ./workload spin 2000000
record short_child $stat -e instructions --shell -- './workload spin 1000000; true'
record long_child $stat -e instructions --shell -- './workload spin 2000000; true'
record alone env EVENTS=instructions ./marked alone 1000
record crowded env EVENTS=$many ./marked alone
record contested $stat -e r8,r08,r008 -- env -u PMUBENCH_LEDGER EVENTS=r8,r08,r008 ./marked alone
record child $stat -e instructions:u -- sh -c 'hold_counters 6 ./workload spin 9000000; true'
record duet pmubench ab --cmd './workload spin 1000000' './workload spin 1020000' --duet \
    -e instructions:u --format json
record huge $stat -e instructions --huge-text -- ./workload huge
record forbidden as_user $stat -- ./marked nested
sysctl -w kernel.perf_event_paranoid=2
record plain as_user $stat -e instructions -- ./marked loop 1000
sysctl -w kernel.perf_user_access=0
record syscalls $stat -e instructions -- ./marked loop 1000
echo never >/sys/kernel/mm/transparent_hugepage/enabled
record never $stat --huge-text -- ./workload huge
END
}

@test "a region counts a loop's user instructions exactly" {
    for turns in 1 1000 5000000; do
        replay 0 "loop$turns"
        holds "$(row loop instructions user) | .samples[] - .overhead == 2 * $turns + 1"
        holds "$(row empty instructions user) | .value == 0"
    done
}

@test "an empty region with two counters reads at most 100 user instructions, and no kernel ones" {
    replay 0 loop1
    holds '[.passes[].read_path] == ["mrs"]'
    holds "$(row empty instructions user) | .samples | max <= 100"
    holds "$(row empty instructions kernel) | .samples | min == 0"
}

@test "the markers of inner regions are taken out of the outer one" {
    replay 0 loop1
    holds "$(row around instructions user) | .overhead > 30000 and (.value | fabs) < .overhead / 20"
}

@test "regions are as exact by system call, and for a plain user" {
    replay 0 syscalls
    holds '[.passes[].read_path] == ["read"]'
    holds "$(row loop instructions user) | .value == 2001"
    replay 0 plain
    holds "$(row loop instructions user) | .value == 2001"
    holds "$(row loop instructions kernel) | .value == null and .reason.code != null"
}

@test "passes that fill the counters serve the whole program and its regions, with nothing lost" {
    replay 0 passes
    holds '(.passes | length) == 2 and all(.rows[] | select(.source != "histogram").samples[]; . != null)'
    holds '[.rows[] | select(.benchmark == "loop" and .mode == "user") | .value] == [range(5) | 2001]'
    holds '[.rows[] | select(.benchmark == "marked" and .mode == "user") | .value]
        | length == 5 and max / min < 1.001'
}

@test "a whole program's count grows by its extra work, and includes its children" {
    local kind short long
    for kind in '' _child; do
        replay 0 "short$kind"
        short=$(jq "$(row workload instructions user) | .value" <<<"$output")
        replay 0 "long$kind"
        long=$(jq "$(row workload instructions user) | .value" <<<"$output")
        (((long - short + 500) / 1000 == 3000)) # start-up varies a little with the addresses
    done
}

@test "a program or a child that takes the counters leaves no partial count" {
    for name in contested child; do
        replay 3 $name
        holds '.rows[] | select(.source == "counted") | .value == null and .reason.code == "not-counted"'
    done
}

@test "a program counts its own regions, but is refused more events than fit" {
    replay 0 alone
    holds "$(row loop instructions user) | .value == 2001"
    replay 1 crowded
    contains "$stderr" 'need 2 passes'
}

@test "each side of a duet is counted apart" {
    replay 1 duet
    holds "$(row workload instructions user) | .verdict == \"regressed\" and (.new - .old - 60000 | fabs) < 100"
}

@test "without perf_event, faults come from getrusage, in regions too" {
    replay 0 forbidden
    holds "$(row inner page-faults) | .source == \"rusage\" and .mode == \"all\" and .value == 100"
    holds "$(row marked page-faults) | .source == \"rusage\" and .value > 1064"
}

@test "--huge-text works on aarch64, and says when huge pages are off" {
    replay 0 huge
    holds '.findings[].code == "huge-text"'
    replay 3 never
    contains "$stderr" transparent_hugepage/enabled
}
