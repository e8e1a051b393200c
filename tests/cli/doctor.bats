#!/usr/bin/env bats
# `pmubench doctor` on this machine. tests/guest/doctor.bats has it on a PMU that lies.
load helpers

@test "page faults are graded exact, and every condition is reported" {
    needs_perf_event
    exits 0 pmubench doctor -e page-faults,task-clock --format json
    holds '.format == "pmubench-doctor" and .passed'
    holds '.events | map([.event, .grade, .reason.code])
           == [["page-faults", "exact", null], ["task-clock", "untested", "no-answer"]]'
    holds '.conditions | map(.name) | contains(["pmu", "permissions", "container", "hypervisor",
           "user-space-reads", "counters", "nmi-watchdog", "transparent-huge-pages", "hugetlb",
           "smt", "governor", "turbo", "prefetchers", "sample-rate", "nohz-full"])'
}

@test "without a PMU its events are untested, which is no failure" {
    needs_perf_event
    needs_no_pmu
    exits 0 pmubench doctor
    grep -E '^pmu +missing' <<<"$output"
    grep -E '^page-faults +exact' <<<"$output"
    local untested=${output#*untested because}
    grep -E '^this machine has no PMU +instructions, cycles' <<<"$untested"
    contains "$untested" llc_miss
    equals "$(grep -c 'no PMU' <<<"$untested")" 1
    lacks "$output" simulated
}

@test "a container's refusal is told from the paranoid level" {
    local refuse=$PMUBENCH_BUILD/tests/tools/refuse_perf eperm=1
    "$refuse" $eperm true || skip 'no seccomp here'
    exits 0 "$refuse" $eperm pmubench doctor --format json
    holds '.conditions[] | select(.name == "permissions")
           | .status == "missing" and (.detail + .remedy | contains("seccomp"))'
}

@test "it opens no setting and no register for writing" {
    needs strace
    needs_no_sanitizer
    run strace -f -o calls -e trace=%file pmubench doctor -r 1 -e page-faults
    grep -q /proc/sys/kernel/nmi_watchdog calls
    equals "$(grep -E '"/(sys|proc/sys|dev/cpu)/.*O_(WRONLY|RDWR)' calls)" ''
}

# dead_set ROW...: writes dead.json, whose rows can be counted anywhere, and count nothing.
dead_set() {
    jq -n '{format: "pmubench-events", version: 1,
            events: [$ARGS.positional[] | {name: ., event: "alignment-faults"}]}' --args "$@" >dead.json
}

@test "the simulator gives every known answer of the caches and TLBs, and saves no dead counter" {
    needs_perf_event
    needs_simulator
    dead_set l1d_fill l1d_load_miss l2_load_miss llc_miss l2_rfo l2_rfo_miss dtlb_miss dtlb_walk
    exits 1 pmubench doctor -r 1 -s dead.json --format json -o report.json
    holds '.events | length == 8'
    holds '.events[] | .grade == "reads zero" and .measured == 0
           and (.simulated - .expected | fabs) < 0.02 and (.simulated_event | startswith("sim."))'
    exits 1 pmubench doctor report.json
    grep -E '^event .* measured +simulated ' <<<"$output"
    grep -E '^llc_miss +reads zero +tlb +1 +0 +1' <<<"$output"
}

@test "a simulator that fails is a condition, and its paths stay out of the report" {
    needs_perf_event
    needs_simulator
    local cache="$PWD/Jo Smith"
    mkdir -p "$cache/pmubench/simulator"
    echo 'not a Linux' >"$cache/pmubench/simulator/${SIM_KERNEL##*/}"
    dead_set llc_miss
    XDG_CACHE_HOME=$cache exits 1 pmubench doctor -r 1 -s dead.json --format json -o report.json
    holds '.conditions[] | select(.name == "simulator") | .status == "missing"'
    holds '.events[0] | .grade == "reads zero" and .simulated == null'
    contains "$output" Smith
    lacks "$(<report.json)" Smith
}

@test "-o saves the same report but for the host name, and doctor shows it again" {
    needs_perf_event
    exits 0 pmubench doctor -r 1 -e page-faults -o "$PWD/report.json"
    local table=$output
    lacks "$(<report.json)" "$PWD"
    holds '.machine.host == null and .machine.cpus > 0 and .events[0].grade == "exact"' report.json
    exits 0 pmubench doctor report.json
    contains "${output%%$'\n'*}" 'Saved report of'
    equals "${output#*$'\n\nevent '}" "${table#*$'\n\nevent '}"
    exits 0 pmubench doctor - --format json <report.json
    equals "$output" "$(<report.json)"
}

@test "the report is saved even if nothing reads the table" {
    pmubench doctor -r 1 -e page-faults -o report.json >/dev/full || :
    holds .passed report.json
}

@test "what is not one saved report is refused, with the cause" {
    pmubench doctor -r 1 -e page-faults -o report.json
    exits 2 pmubench doctor cycles
    contains "$stderr" 'name events with -e'
    exits 2 pmubench doctor report.json -e cycles
    contains "$stderr" 'measures nothing'
    exits 2 pmubench doctor "$FIXTURES/result-v1.json"
    contains "$stderr" 'not a pmubench-doctor file'
    jq '.events[0].grade = "reads zero"' report.json >edited.json
    exits 2 pmubench doctor edited.json
    contains "$stderr" 'edited.json: "passed" disagrees'
    exits 2 pmubench doctor -o no/such/report.json
    equals "$output" ''
}
