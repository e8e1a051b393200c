#!/usr/bin/env bats
# The terminal tables, drawn from made-up documents so that every machine tests every layout.
load helpers
load reports

@test "the ten-column table has a two-line heading, and fits 120 columns" {
    made_up stores
    exits 0 pmubench report stores.json
    has_line NoInit LoadInit StoreInit
    has_line event U K 1U 1K 2U 2K 1U 1K 2U 2K
    has_line page-faults 0.0156 0 0.0156 0 0.0156 0 0.0156 0 0 0
    has_line time '(ns)' 39.1 ±2% 19 ±2% 46 ±2% 40 ±2% 5.40 ±2%
    has_line - NoInit takes one fault per page.
    fits 120
    lacks "$output" $'\e'
}

@test "small values do not round to 0, and doubtful events are marked without colour" {
    made_up stores
    exits 0 pmubench report stores.json
    has_line L2_RQSTS.ALL_RFO '~' 0.0012 1.04 3.0e-5 0.0210 0.0011 1.05 0.0012 1.04 0.610 2.0e-6
    contains "$output" 'DEMAND_RFO !'
    contains "$output" 'L2_RQSTS.ALL_RFO is near_rfo'
    contains "$output" '! known to overcount'
}

@test "events with no value are explained once: by their note, or else in a footnote" {
    made_up no-pmu
    exits 0 pmubench report no-pmu.json
    lacks "$output" n/a
    lacks "$output" 'Not measured'
    equals "$stderr" 'pmubench: note: this machine has no PMU'
    jq '.notes = []' no-pmu.json >bare.json
    exits 0 pmubench report bare.json
    has_line 'Not measured (no-pmu): instructions, cycles, L2_RQSTS.ALL_RFO and 2 more; this machine has no PMU.'
}

@test "several files and tables share their notes, legend and machine" {
    made_up no-pmu
    made_up kernels
    jq --slurpfile first no-pmu.json '.notes = $first[0].notes | .machine = $first[0].machine' \
        kernels.json >second.json
    exits 0 pmubench report no-pmu.json second.json
    equals "$stderr" 'pmubench: note: this machine has no PMU'
    equals "$(grep -c 'spans the median' <<<"$output")" 1
    equals "$(grep -c 'Made-up CPU' <<<"$output")" 1
}

@test "benchmarks with other events or points get tables of their own" {
    made_up kernels
    jq '.rows |= map(select(.benchmark != "load" or .params.size < 1e6))
        | .rows |= map(select(.benchmark != "copy" or .event != "page-faults"))' kernels.json >mixed.json
    exits 0 pmubench report mixed.json
    equals "$(grep -cE '^(load|store|copy): ' <<<"$output")" 3
}

@test "a narrow terminal wraps names and cuts the table between variants, losing no value" {
    needs script
    made_up stores
    for width in 60 80 100; do
        NO_COLOR=1 exits 0 in_terminal "$width" 'pmubench report stores.json'
        fits "$width"
        equals "$(grep -o 0.0156 <<<"$output" | wc -l)" 4
        contains "$output" 0.00031
    done
}

@test "a terminal gets shades, and an overcounter neither has nor sets any" {
    needs script
    made_up stores
    exits 0 in_terminal 200 'pmubench report stores.json'
    contains "$(grep cycles <<<"$output")" $'\e[48;5;157'
    lacks "$(grep DEMAND_RFO <<<"$output")" $'\e[48;'
    contains "$(grep DEMAND_RFO <<<"$output")" $'\e[2m9,000'
    NO_COLOR=1 exits 0 in_terminal 200 'pmubench report stores.json'
    lacks "$output" $'\e'
}

@test "a sweep has a line per point, in order, and names the events that stay 0" {
    made_up sweep
    exits 0 pmubench report - < <(jq '.rows |= reverse' sweep.json)
    has_line 512 KiB 3.80 ±6%
    equals "$(awk '/iB / { print $1 $2 }' <<<"$output" | sed -n '1p;9p;17p' | xargs)" '4KiB 1MiB 256MiB'
    has_line Exactly 0 at every point: page-faults.
}

@test "a sweep names an event that stays 0 in the only mode that may be counted" {
    made_up sweep
    jq '.rows |= map(if .event == "page-faults" then .mode = "user" |
        ., . + {mode: "kernel", value: null, low: null, high: null, samples: [],
                reason: {code: "kernel-forbidden", message: "forbidden"}} else . end) |
        .rows |= unique_by([.params, .event, .mode, .phase, .variant])' sweep.json >user.json
    exits 0 pmubench report user.json -e time,page-faults
    has_line Exactly 0 at every point: page-faults:u.
    lacks "$output" n/a
}

@test "with several reasons for n/a, each footnote names its events" {
    made_up stores
    jq '.rows |= map(if .variant == "NoInit" and (.event | IN("cpu-time", "cycles")) then
        . + {value: null, low: null, high: null, reason: {code: .event, message: "why \(.event)"}}
        else . end)' stores.json >gaps.json
    exits 0 pmubench report gaps.json -e cpu-time,cycles
    has_line n/a for cpu-time: why cpu-time
    has_line n/a for cycles: why cycles
}

@test "several kernels of a sweep stand beside each other" {
    made_up kernels
    exits 0 pmubench report kernels.json
    has_line time '(ns)' bandwidth '(GB/s)'
    has_line size load store copy load store copy
    has_line 4 KiB 1.30 ±6% 1.95 ±6% 2.60 ±6% 49.2 ±6% 32.8 ±6% 24.6 ±6%
}

@test "with several variants, each event has a line per point" {
    made_up pages
    exits 0 pmubench report pages.json
    has_line page-faults small 0.0156 0 0.0156 0 0.0156 0 0.0156 0 0 0
    has_line thp 3.1e-5 0 3.1e-5 0 3.1e-5 0 3.1e-5 0 0 0
}

@test "threads have a line each, after their total" {
    made_up threads
    exits 0 pmubench report threads.json
    contains "$output" threads=2
    equals "$(awk '/^(total|[01]) / { print $1, $2 }' <<<"$output" | xargs)" 'total 1.75 0 2.50 1 3.50'
}

@test "a program's figures carry their units, and its regions get a table of their own" {
    made_up program
    exits 0 pmubench report program.json
    has_line gzip: per run
    has_line time 52.3 ms ±2%
    has_line peak-memory 12.5 MiB
    has_line instructions 1,234,567,890 ±0.01% n/a
    has_line n/a: this machine has no PMU
    has_line parse: per call
    has_line calls '(per run)' 1,000
}

@test "rows with nothing in common make a list, not a vast table of empty cells" {
    made_up scattered
    exits 0 pmubench report scattered.json
    has_line event299 kernel299 1.50
    ((${#lines[@]} < 320))
}

@test "partial and emulated results say so" {
    made_up stores
    jq '.partial = true | .machine.emulated = true' stores.json >marked.json
    for format in table markdown html; do
        exits 0 without_gnuplot report marked.json --format "$format"
        contains "$output" Partial
        contains "$output" Emulated
        exits 0 without_gnuplot report stores.json --format "$format"
        lacks "$output" Partial
        lacks "$output" Emulated
    done
}

@test "no control character of a name reaches the terminal" {
    made_up awkward
    made_up awkward-changes
    for file in awkward awkward-changes; do
        for format in table markdown csv; do
            exits 0 pmubench report "$file.json" --format "$format"
            lacks "$output$stderr" $'\e'
            contains "$output" 'x1b'
        done
    done
}

@test "a comparison leads with what changed, then findings, the rest and the unmatched" {
    made_up changes
    exits 0 pmubench report changes.json
    has_line time '(ns)' 60.2 62.1 1.031 +3.12% +2.72% to +3.52% regressed
    has_line page-faults:u 0 0.0156 n/a from 0 exact regressed
    equals "$(grep -oE 'regressed$|improved$|^Findings|inconclusive$|unchanged$|^Not compared|^Failed' \
        <<<"$output" | xargs)" \
        'regressed regressed improved Findings inconclusive unchanged Not compared Failed'
    contains "$output" '2 regressed, 1 improved, 1 inconclusive, 1 unchanged, 1 not compared'
}

@test "in a narrow terminal, a change stays beside its verdict" {
    needs script
    made_up changes
    NO_COLOR=1 exits 0 in_terminal 60 'pmubench report changes.json 2>/dev/null'
    fits 60
    has_line time '(ns)' +3.12% +2.72% to +3.52% regressed
    has_line time '(ns)' 60.2 62.1 1.031
    NO_COLOR=1 exits 0 in_terminal 72 'pmubench report changes.json 2>/dev/null'
    has_line time '(ns)' 60.2 62.1 1.031 +3.12% +2.72% to +3.52% regressed
}

@test "parameters that differ only in their sixteenth digit keep their own lines" {
    made_up threads
    jq '.rows |= [.[2] | .params = {args: {mask: (1125899906842624, 1125899906842625)}}]' \
        threads.json >masks.json
    exits 0 pmubench report masks.json
    has_line 1125899906842624 1.75
    has_line 1125899906842625 1.75
}

@test "a regression outside the gate is marked, and the comparison passes" {
    made_up changes
    exits 0 pmubench report - < <(jq '.passed = true | (.rows, .unmatched)[].gated = false' changes.json)
    contains "$output" 'regressed (not gated)'
    contains "$output" Passed:
    exits 0 pmubench report - < <(jq '.passed = true | .rows |= .[:2] | del(.unmatched)' changes.json)
    contains "$output" 'Passed, but inconclusive'
    exits 0 pmubench report - < <(jq '.passed = true | .rows |= .[:1]' changes.json)
    contains "$output" 'Passed, but incomplete'
}

@test "a comparison that failed without a regression says why" {
    made_up changes
    exits 0 pmubench report - < <(jq '.rows |= .[:1] | .failures = .notes' changes.json)
    contains "$output" 'No verdict (could not measure)'
    exits 0 pmubench report - < <(jq '.rows |= .[:1] | .partial = true' changes.json)
    contains "$output" 'No verdict (interrupted)'
    exits 0 pmubench report changes.json -e instructions
    contains "$output" 'Failed in rows not shown:'
}

@test "several candidates get a column of percent changes each" {
    made_up candidates
    exits 0 pmubench report candidates.json
    has_line plain split cutoff huge
    has_line itlb_miss:u 81,234 +42.0% worse -72.0% better 0% same
}
