#!/usr/bin/env bats
# `pmubench survey`. Its accuracy is for scripts/bench, and its steps for tests/unit/test_survey.c.
load helpers

# The one real survey. With little memory it is short; AddressSanitizer takes no such limit.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || exit
    (
        grep -q __asan_init "$PMUBENCH" || ulimit -v 131072
        pmubench survey -r 3 -o real.json >real.txt
    )
}

# stored FILE L1_NS: the survey with made-up figures, and none for memory.
stored() {
    jq --argjson ns "$2" '
        def give($value): . + {value: $value, divisor: 1, overhead: 0, low: null, high: null,
                               samples: [range(7) | $value], reason: null};
        .findings = [] | .machine.caches = [{level: 1, type: "data", size: 49152}] |
        .rows[] |= if .variant == "Curve" then give($ns)
                   elif .benchmark == "memory" then . + {value: null, samples: [], reason:
                       {code: "not-reached", message: "made up"}}
                   elif .unit == "bytes" then give(40960)
                   elif .benchmark == "L1d" and .event == "time" then give($ns)
                   else give(4) end' "$BATS_FILE_TMPDIR/real.json" >"$1"
}

@test "every part has its figures, each with a value or a reason" {
    cp "$BATS_FILE_TMPDIR/real.json" .
    holds '[.rows[] | select(.variant == "Survey" and (.benchmark | test("^L[234]$") | not)) |
        "\(.benchmark) \(.event) \(.source)"] == [
        "L1d capacity derived", "L1d time clock", "L1d est.cycles estimated",
        "L1d bandwidth derived", "memory time clock", "memory est.cycles estimated",
        "memory bandwidth derived", "L1 dTLB reach derived", "L2 TLB reach derived",
        "page fault time clock", "page fault est.cycles estimated", "branch miss penalty derived",
        "branch miss est.cycles estimated"]' real.json
    holds '.rows[] | (.value > 0) != (.reason != null)' real.json
    holds '[.rows[] | select(.benchmark == "cache-curve") | .params.size] |
        . == unique and first == 4096 and last >= 8388608' real.json
}

@test "report prints what the survey did" {
    exits 0 pmubench report "$BATS_FILE_TMPDIR/real.json"
    equals "$output" "$(<"$BATS_FILE_TMPDIR/real.txt")"
}

@test "the table has the reported size beside the measured one, and the reason for a gap" {
    stored a.json 1.25
    exits 0 pmubench report a.json
    equals "$(grep '^L1d' <<<"$output" | xargs)" 'L1d 40 KiB 48 KiB 1.25 ns 4 4 GB/s'
    equals "$(grep '^branch' <<<"$output" | xargs)" 'branch miss 4 ns 4'
    contains "$output" 'n/a for memory: made up.'
    lacks "$output" curve
    exits 0 pmubench report a.json --benchmark cache-curve
    contains "$output" '4 KiB'
}

@test "compare judges the figures, and not the curves" {
    stored a.json 1.25
    stored b.json 2.5
    exits 0 pmubench compare a.json a.json
    exits 1 pmubench compare a.json b.json --format json
    holds '[.rows[] | select(.verdict == "regressed") | [.benchmark, .event]] == [["L1d", "time"]]'
}

@test "plot draws one survey's curves, and several surveys' figures too" {
    needs gnuplot
    stored a.json 1.25
    stored b.json 2.5
    exits 0 pmubench plot a.json
    contains "$output" cache-curve
    contains "$output" tlb-curve
    lacks "$output" bandwidth
    exits 0 pmubench plot a.json b.json -e bandwidth
    contains "$output" L1d
    lacks "$output" '64 MiB'
}

@test "an operand, or too few rounds, is refused" {
    exits 2 pmubench survey a.json
    contains "$stderr" 'pmubench report FILE'
    exits 2 pmubench survey -r 2
}
