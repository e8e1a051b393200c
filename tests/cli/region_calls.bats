#!/usr/bin/env bats
load helpers
load programs

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs_perf_event
}

# uneven FILE MILLISECONDS: 38 calls of 0.1 ms, and 2 that long.
uneven() {
    exits 0 pmubench stat -e time -r 3 -o "$1" -- "$MARKED" uneven "$2"
}

@test "a region has its slowest call, the percentiles that its calls support, and GB/s" {
    uneven result.json 20
    holds "$(row request time.max) | .value >= 19.9e6 and .source == \"clock\"" result.json
    holds "$(row request time.p50) | .value > 0.9e5 and .value < 10e6
        and .source == \"histogram\" and .resolution == 1 / 128" result.json
    holds "$(row request time.p99) | .value == null and .reason.code == \"too-few-calls\"" result.json
    holds "($(row request bandwidth).value) * ($(row request time).value) - 1 | fabs < 0.01" result.json
    contains "$output" 'Single calls'
    contains "$output" 'within 0.8%'
    lacks "$(pmubench report result.json --format github)" time.max
    exits 0 pmubench report result.json -e time.max
    contains "$output" ' ms'
}

@test "the times of single calls share one chart" {
    needs gnuplot
    uneven result.json 1
    exits 0 pmubench plot result.json
    contains "$output" 'request: single calls'
    contains "$output" time.p90
}

@test "one call is its own slowest, and needs no table" {
    exits 0 pmubench stat -e time -r 1 -o result.json -- "$MARKED" sized 100
    holds "($(row sized time.max).value) == ($(row sized time).value)" result.json
    holds 'all(.rows[]; .event != "bandwidth")' result.json
    lacks "$output" time.
}

@test "an outer call leaves out its inner markers and new names, as its total does" {
    exits 0 pmubench stat -e time -r 1 --format json -- "$MARKED" names 100
    holds "($(row outer time.max).value) - ([($(row outer time).value), 0] | max) | fabs <= 1"
}

@test "the slowest call is that of all threads, and of all processes" {
    exits 0 pmubench stat -e time -r 1 --format json -- "$MARKED" threads
    holds "($(row work time.max).value) ==
        ([.rows[] | select(.event == \"time.max\" and .thread != null) | .value] | max)"
    exits 0 pmubench stat -e time -r 1 --format json --shell -- "'$MARKED' uneven 1; '$MARKED' uneven 20;
        '$MARKED' uneven 1"
    holds "$(row request time.p99) | .value >= 0.99e6"
    holds "$(row request time.max) | .value >= 19.9e6"
}

@test "a program that measures itself writes them too" {
    EVENTS='' "$MARKED" alone >result.json
    holds "($(row inner time.p90).value) <= ($(row inner time.max).value)" result.json
    holds "$(row inner time.p50) | .value > 0" result.json
}

@test "they are gated only by name, and a result without them compares as before" {
    uneven old.json 1
    # Equal rounds, so that only the slowest call differs.
    jq '.rows[] |= (.samples[0] as $first | .samples |= map($first)
        | if .value then .value = ($first - .overhead) / .divisor else . end)' old.json >steady.json
    jq '(.rows[] | select(.event == "time.max")) |= (.samples |= map(3 * .) | .value *= 3)' \
        steady.json >new.json
    exits 0 pmubench compare steady.json new.json --format json
    holds "$(row request time.max) | .verdict == \"regressed\" and (.gated | not)"
    holds "$(row request bandwidth) | .gated | not"
    exits 1 pmubench compare steady.json new.json --gate time.max

    jq '.rows |= map(select(.event | test("^time\\.|bandwidth") | not))' steady.json >earlier.json
    exits 0 pmubench compare earlier.json new.json --threshold 90% --strict --format json
    holds '.unmatched == []'
    exits 3 pmubench compare earlier.json new.json --gate time.max
}

@test "ab can gate them, and allows for the histogram" {
    run --separate-stderr pmubench ab --cmd "'$MARKED' uneven 1" "'$MARKED' uneven 1" -e time -r 12 \
        --gate time.p50,bandwidth --format json
    holds "$(row request time.p50) | .gated and .verdict != \"unchanged\" and .high / .low > 1.03"
    holds "$(row request bandwidth) | .gated"
}
