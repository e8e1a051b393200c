#!/usr/bin/env bats
# est.cycles. Any machine's clock may be unsteady, so a test that needs a value skips without one.
load helpers

# estimates ARGUMENT...: runs pmubench into out.json, which is also $output.
estimates() {
    run --separate-stderr pmubench "$@" --format json
    echo "$output" >out.json
    if grep -qE '"(no-ruler|unsteady-clock)"' out.json; then
        skip 'the length of a cycle is not steady here'
    fi
}

@test "est.cycles is an estimate of its own, with an interval, beside each time" {
    estimates run --size 64K -r 21 -e EST.Cycles
    equals "$status" 0
    holds '[.rows[] | select(.event == "est.cycles")] | length == 5 and all(.source == "estimated"
        and .mode == "all" and .unit == "cycles" and .pass == 0 and .overhead > 0
        and .low <= .value and .value <= .high)'
    holds 'all(.rows[]; .event != "cycles")'
}

@test "a metric over est.cycles is marked as an estimate everywhere" {
    estimates run chase --size 16K -r 21 -e est.cycles --metric 'ghz=est.cycles/time'
    holds '.rows[] | select(.event == "ghz" and .phase == "main")
        | .source == "estimated" and .value > 0.1 and .value < 10'
    exits 0 pmubench report out.json
    contains "$output" 'come from est.cycles, and not from a count: ghz.'
    exits 0 pmubench report out.json --format bencher
    holds 'any(.[]; has("est.ghz") and has("est.cycles"))'
    exits 0 pmubench report out.json -e est.cycles --format csv
    contains "$output" ',estimated,'
    lacks "$output" ghz
    exits 2 pmubench report out.json -e cycles
}

@test "time off the CPU is no part of est.cycles" {
    cat >nap.c <<'END'
#include <pmubench/kernel.h>
#include <unistd.h>
void kernel(char *begin, char *end, size_t stride, const struct pmb_args *more)
{
    for (volatile char *line = begin; line < end; line += stride)
        *line = 1;
    usleep(100000);
}
END
    estimates run nap.c --size 2M --variant NoInit -r 3 --metric 'ghz=est.cycles/time'
    holds '.rows[] | select(.event == "ghz") | .value > 0 and .value < 0.5'
}

@test "each thread has its estimate, and the total is their sum" {
    needs_two_cpus
    estimates run load --size 64K --threads 2 -r 9 -e est.cycles
    if grep -q no-overlap out.json; then skip 'the threads did not run together'; fi
    holds '[.rows[] | select(.event == "est.cycles" and .phase == "main") | .samples] | transpose
        | map(select(.[0])) | length > 0 and all(.[]; (.[1] + .[2]) / .[0] | . > 0.999 and . < 1.001)'
}

@test "est.cycles gates a comparison" {
    local link
    link=$(pick 'imul %rax, %rax' 'mul x9, x9, x9')
    estimates ab --asm "$link" --asm ".rept 30; $link; .endr" --variant Warm --size 16K -r 30 \
        -e est.cycles --gate est.cycles
    equals "$status" 1
    holds '[.rows[] | select(.gated) | [.event, .source, .verdict]]
        == [["est.cycles", "estimated", "regressed"]]'
}

@test "est.cycles has no modes, no other name, and no place in a pattern for counters" {
    exits 2 pmubench run -e est.cycles:k
    contains "$stderr" 'covers both modes'
    exits 2 pmubench run --metric 'est.cycles=3*time'
    exits 2 pmubench encode --model skylake cpu/event=0x3c,name=est.cycles/
    echo '{"format": "pmubench-events", "version": 1,
           "events": [{"name": "cycles", "event": "est.cycles"}]}' >set.json
    exits 2 pmubench run -s set.json
    contains "$stderr" 'would hide that it is an estimate'
    exits 0 pmubench encode --model zen3 '*cycles'
    lacks "$output" est.cycles
    exits 0 pmubench encode 'est.*'
    contains "$output" 'estimated from time'
    exits 0 pmubench list events est.cycles --format json
    holds '.[] | select(.name == "est.cycles") | .origin == "estimated"
        and (.available or .reason.code == "no-ruler")'
}

@test "programs have no est.cycles, and say why" {
    exits 3 pmubench stat -r 1 -e est.cycles --format json -- true
    holds '.rows[] | select(.event == "est.cycles") | .value == null and .reason.code == "kernels-only"'
    exits 2 pmubench layout "$PMUBENCH_BUILD/tests/tools/workload" -e est.cycles -- true
    contains "$stderr" 'est.cycles cannot be sampled'
}

@test "without a PMU, cycles of a kernel points to est.cycles" {
    needs_no_pmu
    exits 3 pmubench run --size 64K -r 1 -e cycles --format json
    if jq -e .machine.emulated <<<"$output"; then skip 'an emulator has no estimate either'; fi
    contains "$stderr" '-e est.cycles'
    exits 3 pmubench stat -r 1 -e cycles -- true
    lacks "$stderr" est.cycles
}

@test "est.cycles goes with simulated events" {
    needs_simulator
    estimates run load --size 16K -r 21 --metric 'ipc=sim.instructions/est.cycles'
    equals "$status" 0
    holds '.rows[] | select(.event == "ipc" and .phase == "main") | .value > 0 and .low < .high'
}
