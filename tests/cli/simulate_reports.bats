#!/usr/bin/env bats
# Simulated rows in each format, and in comparisons.
# shellcheck disable=SC2016 # jq and assembly are full of dollars.
load helpers
load simulate

STORED=$FIXTURES/result-v1-simulated.json

@test "every format tells simulated figures from real ones" {
    local format
    for format in table markdown html; do
        exits 0 pmubench report "$STORED" --format "$format"
        contains "$output" 'Simulated'
        contains "$output" 'simulated by QEMU'
    done
    exits 0 pmubench report "$STORED" --format csv
    equals "$(grep -c ',simulated,' <<<"$output")" "$(grep -c ',sim\.\|,rate,' <<<"$output")"
    contains "$output" ',simulated,'
    for format in gbench bencher; do
        exits 0 pmubench report "$STORED" --format "$format"
        holds '[.. | (strings, (objects | keys[])) | select(test("\\brate"))]
            | length > 0 and all(test("sim.rate"))'
    done
    exits 0 pmubench report "$STORED" --format github
    holds '.[] | (.name | contains(" sim.")) == (.extra | startswith("simulated by QEMU"))'
}

@test "a report of the real rows alone does not call them simulated" {
    exits 0 pmubench report "$STORED" -e page-faults
    lacks "$output" 'Simulated:'
}

@test "a plot of simulated rows says so, and marks the model's caches" {
    needs gnuplot
    exits 0 pmubench plot "$STORED" -e sim.l1d_store_miss -o simulated.svg
    grep -q SIMULATED simulated.svg
    grep -q '>L1d' simulated.svg
    exits 0 pmubench plot "$STORED" -e time -o real.svg
    lacks "$(<real.svg)" SIMULATED
}

@test "a stored simulation fits the schema and is read back whole" {
    exits 0 pmubench report "$STORED" --format json
    equals "$(jq -S "$BY_VALUE" <<<"$output")" "$(jq -S "$BY_VALUE" "$STORED")"
    needs_python jsonschema
    "$PYTHON" -m jsonschema -i "$STORED" "$PMUBENCH_SRC/docs/result.schema.json"
}

@test "runs of different models are not compared" {
    jq '.simulation.model[0].size = 49152' "$STORED" >other.json
    exits 2 pmubench compare "$STORED" other.json
    contains "$stderr" --sim-caches
}

# record NAME BODY OPTION...
record() {
    pmubench run --asm "$2" --name loop --size 1M -r 1 --variant StoreInit -e 'sim.*' -o "$1.json" \
        "${@:3}"
}

@test "one more user instruction fails the gate from one round, and the same code passes" {
    needs_simulator
    local store
    store=$(pick 'movl $1, (%rdi)' 'str wzr, [x0]')
    record old "$store"
    PADDING=$(seq 999) record same "$store"
    record new "$store; nop"
    exits 0 pmubench compare old.json same.json --gate 'sim.*'
    exits 1 pmubench compare old.json new.json --gate 'sim.*' --format json
    holds '[.rows[] | select(.verdict == "regressed") | [.event, .mode, .phase, .method]]
        == [["sim.instructions", "user", "main", "exact"]]'
}

@test "a miss more per line fails the gate" {
    needs_simulator
    record old "$(pick 'mov (%rsp), %eax' 'ldr w1, [sp]')"
    record new "$(pick 'mov (%rdi), %eax' 'ldr w1, [x0]')"
    exits 1 pmubench compare old.json new.json --gate sim.l1d_load_miss
    exits 0 pmubench compare old.json new.json --gate sim.loads
}

@test "a TLB miss more per page fails the gate" {
    needs_simulator
    local side
    for side in old:32 new:128; do
        c_kernel pages "for (long i = 0; i < end - begin; i += stride)
            (void)*(volatile char *)(begin + i % (${side#*:} * 4096));"
        pmubench run pages.c --size 1M -r 1 --variant Warm -e sim.dtlb_miss:u -o "${side%:*}.json"
    done
    exits 1 pmubench compare old.json new.json --gate sim.dtlb_miss
}

@test "a comparison's exports mark a simulated metric too" {
    exits 0 pmubench compare "$STORED" "$STORED" --gate sim.stores --format csv
    equals "$(grep ',rate,' <<<"$output" | grep -vc ',simulated')" 0
    contains "$output" ',rate,'
    exits 0 pmubench compare "$STORED" "$STORED" --gate sim.stores --format bencher
    contains "$output" sim.rate
}
