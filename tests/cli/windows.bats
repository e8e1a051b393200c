#!/usr/bin/env bats
# `stat --duration`, Ctrl-C in the first round, and `-I`.
load helpers
load programs
load servers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs_perf_event
}

# Two bursts of page faults, with a pause between them.
take_series() {
    pmubench stat -I 50 -e page-faults:u,cpu-time --metric 'twice=2*page-faults:u' -o series.json \
        "$@" --shell -- "'$WORKLOAD' touch 2000; sleep 0.4; '$WORKLOAD' touch 2000"
}

@test "--duration ends a command politely, and leaves its shutdown out of the counts" {
    cat >job <<END
trap "'$WORKLOAD' touch 20000; echo >cleaned; exit 9" TERM
'$WORKLOAD' touch 2000
sleep 100 &
echo \$! >child
wait
END
    exits 0 pmubench stat --duration 1 -e page-faults:u --format json -- sh job
    holds "$(total page-faults) | . > 2000 and . < 20000"
    holds '.failures == [] and (.partial | not)'
    holds '.rows[] | .per == "window" and (.samples | length) == 1'
    [[ -e cleaned ]]
    gone child
}

@test "a command that ignores SIGTERM is killed, and the wait is not in its time" {
    exits 0 pmubench stat --duration 0.3 --format json -- env --ignore-signal=TERM sleep 100
    holds "$(total time) | . >= 3e8 and . < 2.3e9"
}

@test "a command that ends before --duration is an ordinary run, or an ordinary failure" {
    exits 0 pmubench stat --duration 100 --format json -- true
    holds "$(row true time) | .per == \"run\" and .better == \"lower\" and .params == {}"
    exits 3 pmubench stat --duration 100 -- false
    exits 3 pmubench stat --duration 100 --timeout 0.1 -- sleep 100
    contains "$stderr" --duration
}

@test "regions have the calls that ended in the window, and nothing of the shutdown" {
    exits 0 pmubench stat --duration 1.5 -e page-faults:u --format json -- "$MARKED" serves 20
    holds '.failures == []'
    holds "$(row request calls) | .value == 20 and .per == \"window\""
    holds "$(row request page-faults) | .per == \"byte\" and .value >= 2 and .value < 2.5"
    holds "$(row request time.p90) | .value > 0"
    holds "$(row main time) | .value == null and .reason.code == \"no-calls\""
    # The call that hangs has lasted longer than all that ended together.
    holds "($(row request time.max).value) > ($(row request time) | .value * .divisor)"
    contains "$stderr" "slowest call of region 'request' had yet to end"
    lacks "$stderr" "slowest call of region 'early'"
    # Its work includes that of a call that never came.
    holds "$(row early page-faults) | .per == \"call\" and .value >= 10 and .value < 12"
}

@test "a region that is twice as slow in a window has regressed, though its total is the same" {
    pmubench stat --duration 1 -e page-faults:u -o window.json -- "$MARKED" serves 20
    # Seven like rounds; and then with half the calls, at twice the cost.
    jq '.rows |= map(select(.benchmark == "early") | .samples |= [.[0] + range(7) * 0])' window.json >old.json
    jq '(.rows[] | select(.event == "calls")) |= (.samples |= map(. / 2) | .value /= 2)
        | (.rows[] | select(.per == "call")) |= (.divisor /= 2 | .value *= 2)' old.json >new.json
    exits 1 pmubench compare old.json new.json --gate page-faults --format json
    holds "$(row early page-faults) | .per == \"call\" and .ratio == 2"
}

@test "a server that goes into the background is told to stay" {
    exits 3 pmubench stat --duration 50 -- sh -c 'sleep 100 &'
    contains "$stderr" 'in the foreground'
}

@test "rounds that end by themselves do not pass for windows" {
    exits 3 pmubench stat --duration 1 -r 2 --format json -- sh -c 'mkdir first && sleep 100; true'
    holds '[.failures[].code] == ["mixed-ends"]'
}

@test "Ctrl-C in the regions' run keeps their calls so far, beside the whole run" {
    touch go-on
    env --default-signal=INT pmubench stat -e page-faults:u -o result.json -- "$MARKED" serves 200 \
        >table 3>&- &
    local tool=$! code=0
    eventually awk 'END { exit NR < 2 }' hung
    kill -INT "$tool"
    wait "$tool" || code=$?
    equals "$code" 130
    holds "$(row marked page-faults) | .per == \"run\" and .value > 5000" result.json
    holds "$(row request calls) | .value == 200" result.json
    holds "$(row early page-faults) | .per == \"byte\" and (.value - 1 | fabs) < 0.05" result.json
}

@test "Ctrl-C in the first round or a warm-up gives the counts so far" {
    local warmups code
    for warmups in 0 1; do
        code=0
        env --default-signal=INT pmubench stat --warmup "$warmups" -e page-faults:u -o "$warmups.json" \
            --shell -- "'$WORKLOAD' touch 2000; echo \$\$ >shell$warmups; exec sleep 100" >table 3>&- &
        appears "shell$warmups"
        kill -INT $!
        wait $! || code=$?
        equals "$code" 130
        holds ".partial and ($(total page-faults) | . > 2000)" "$warmups.json"
        contains "$(<table)" Partial
        gone "shell$warmups"
    done
}

@test "compare gives no verdict on windows, unless they are of known work" {
    pmubench stat --duration 0.05 -r 7 -e page-faults:u -o window.json -- sleep 100
    exits 3 pmubench compare window.json window.json
    contains "$stderr" 'says nothing of speed'
    exits 3 pmubench compare window.json window.json --gate time
    exits 0 pmubench compare window.json window.json --gate page-faults
    jq '.rows[].params.duration_ms = 100' window.json >longer.json
    exits 2 pmubench compare window.json longer.json --gate page-faults

    pmubench stat --duration 0.05 --per 10 -e page-faults:u -o items.json -- sleep 100
    holds '[.rows[] | select(.better != "none") | .event] == ["page-faults"]' items.json
    exits 3 pmubench compare items.json items.json --gate time
    contains "$stderr" 'says nothing of speed'
}

@test "the intervals add up to each round's total, and show when the work was" {
    exits 0 take_series -r 2
    contains "$output" 'over time'
    holds "$ADDS_UP" series.json
    holds '[.rows[] | select(.series) | .event] == ["time", "page-faults", "cpu-time", "twice"]' series.json
    holds "$(row workload page-faults) | .series.values | min == 0 and max > 100" series.json
    holds "$(row workload time) | .series.ends[-1] == (.samples | add)" series.json
}

@test "a stored series is in the table, the CSV, the page and the plot" {
    needs gnuplot
    needs_python jsonschema
    take_series -r 1 >live
    "$PYTHON" -c 'import json, jsonschema, sys
jsonschema.validate(*(json.load(open(name)) for name in sys.argv[1:]))' \
        series.json "$PMUBENCH_SRC/docs/result.schema.json"
    exits 0 pmubench report series.json
    equals "$output" "$(<live)"
    pmubench report series.json -e page-faults -o series.csv
    equals "$("$PYTHON" -c 'import csv
lines = list(csv.DictReader(open("series.csv")))
print(*(sum(int(line[key] or 0) for line in lines) for key in ("value", "interval_value")))')" \
        "$(jq -r "$(total page-faults)"' | "\(.) \(.)"' series.json)"
    exits 0 pmubench report series.json --format html
    contains "$output" 'over time'
    exits 0 pmubench plot series.json -e page-faults
    contains "$output" 'events per second'
}

@test "a damaged series is refused" {
    pmubench stat -I 10 -e page-faults:u -o series.json -- true
    for damage in 'values += [1]' 'ends = [0]' 'ends = [null]'; do
        jq ".rows[0].series.$damage" series.json >damaged.json
        exits 2 pmubench report damaged.json
        contains "$stderr" '.rows[0].series'
    done
}

@test "-I takes milliseconds or a unit, within limits" {
    for good in 100 0.1s '100 ms'; do
        exits 0 pmubench stat -I "$good" -- true
    done
    for bad in 0 9 0.5 5ms often; do
        exits 2 pmubench stat -I "$bad" -- true
        contains "$stderr" --interval
    done
    exits 0 pmubench stat -I 10 --duration 100 -- true
    exits 2 pmubench stat -I 10 --duration 101 -- true
    contains "$stderr" '10100 intervals'
}

@test "a terminal shows each interval as it ends, and a pipe does not" {
    local command='pmubench stat -I 20 -e page-faults:u --duration 0.5 -- sleep 100'
    needs script
    exits 0 env TERM=xterm script -qec "$command" /dev/null </dev/null
    contains "$output" '% CPU  page-faults:u '
    exits 0 env TERM=xterm sh -c "$command"
    lacks "$output$stderr" '% CPU'
}

@test "a command without -- keeps its own -p, --duration and the like" {
    # shellcheck disable=SC2016
    exits 0 pmubench stat sh -c 'echo "$*" >words' sh -p 1 -I2 --pid=3 --duration 4 --interval --simulate --stdout
    equals "$(<words)" '-p 1 -I2 --pid=3 --duration 4 --interval --simulate --stdout'
}

@test "--simulate is not advised where it would be refused" {
    needs_no_pmu
    needs_perf_event
    exits 0 pmubench stat --duration 0.05 -- sleep 10
    contains "$stderr" 'no PMU'
    lacks "$stderr" --simulate
}
