#!/usr/bin/env bats
# `stat -p`. Those on permissions are in tests/guest/running.bats.
load helpers
load programs
load servers

FAULTS=(-e page-faults:u --format json)

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs_perf_event
}

teardown() {
    [[ -z ${pid-} ]] || kill "$pid" 2>/dev/null || true
}

# serve MODE WORKERS: sets $pid.
serve() {
    "$SERVER" "$@" 3>&- &
    pid=$!
    appears ready
}

# faults LEAST MOST
faults() {
    holds "$(total page-faults) | . >= $1 and . <= $2"
}

@test "counts every thread while the load generator runs, and not the generator" {
    serve threads 4
    exits 0 pmubench stat -p "$pid" -r 3 "${FAULTS[@]}" --shell -- \
        "'$SERVER' ask touch 1000 && '$WORKLOAD' touch 3000"
    faults 4000 4040
    holds '.rows[] | .benchmark == "server" and .per == "run" and (.samples | length) == 3'
    holds '[.rows[].event] == ["time", "page-faults"]'
    holds '.findings[0].message | contains("5 threads")'
}

@test "counts threads and children that start later" {
    serve threads 1
    for job in thread child; do
        exits 0 pmubench stat -p "$pid" "${FAULTS[@]}" -- "$SERVER" ask "$job" 2000
        faults 2000 2100
    done
}

@test "counts workers that are running already, once however they are listed" {
    serve processes 4
    exits 0 pmubench stat -p "$pid" "${FAULTS[@]}" -- "$SERVER" ask touch 1000
    faults 4000 4100
    holds '.findings[0].message | contains("4 child processes")'
    # shellcheck disable=SC2046
    exits 0 pmubench stat -p "$pid,$pid" $(pgrep -P "$pid") "${FAULTS[@]}" -- "$SERVER" ask touch 1000
    faults 4000 4100
}

@test "threads that start while it attaches are counted once" {
    serve growing 100
    exits 0 pmubench stat -p "$pid" "${FAULTS[@]}" -- "$SERVER" ask touch 1000
    faults 100000 100900
}

@test "short threads that come and go cost no count and no interval" {
    serve churning 2
    exits 0 pmubench stat -p "$pid" -e page-faults:u,minor-faults:u -I 10 -r 3 --format json -- \
        "$SERVER" ask touch 10000
    faults 20000 21000
    holds '.rows[].series.values[] | . != null and . >= 0'
    holds "$ADDS_UP"
}

@test "counts a process whose main thread has exited" {
    serve headless 2
    eventually has_ended "$pid"
    exits 0 pmubench stat -p "$pid" "${FAULTS[@]}" -- "$SERVER" ask touch 1000
    faults 2000 2040
}

@test "hundreds of threads pass the soft limit on files, which the load generator keeps" {
    (($(ulimit -Hn) >= 1024)) || skip 'the hard limit on open files is too low'
    serve threads 300
    ulimit -Sn 100
    exits 0 pmubench stat -p "$pid" -r 2 "${FAULTS[@]}" --shell -- \
        "ulimit -n >>limits && '$SERVER' ask touch 20"
    faults 6000 6900
    equals "$(xargs <limits)" '100 100'
    exits 3 bash -c "ulimit -n 100 && pmubench stat -p $pid --duration 0.1 -e page-faults:u"
    contains "$stderr" '301 threads need 634 open files'
}

@test "an idle process counts 0 for one window, and is not even woken" {
    sleep 100 3>&- &
    pid=$!
    eventually grep -q '(sleep) S' "/proc/$pid/stat"
    local before
    before=$(grep ctxt "/proc/$pid/status")
    exits 0 pmubench stat -p "$pid" --duration 0.2 -e page-faults:u,cpu-time --format json
    holds '.rows[] | .per == "window" and .better == "none" and .params.duration_ms == 200'
    holds '.rows[] | (.samples | length) == 1 and if .event == "time" then .value >= 2e8 else .value == 0 end'
    contains "$stderr" 'never ran'
    equals "$(grep ctxt "/proc/$pid/status")" "$before"
}

@test "sleep in place of a load generator is a duration, and no fixed amount of work" {
    exits 0 pmubench stat -p $$ -e cpu-time --format json sleep 0.1
    holds '.rows[] | .per == "window" and .better == "none" and .params.duration_ms == 100'
}

@test "a load generator that runs for a set time gives windows, on which compare has no verdict" {
    local name length command
    mkdir ab && touch ab/url
    for name in wrk ab/ab iperf3 pgbench siege sysbench redis-benchmark; do
        ln -s "$(type -P true)" "$name"
    done
    exits 0 pmubench stat -p $$ -r 7 --duration 5 -e cpu-time -o timed.json -- ./wrk -d2 url
    holds '.rows[] | .per == "window" and .better == "none" and .params.duration_ms == 2000' timed.json
    contains "$stderr" 'wrk runs for a set time'
    exits 3 pmubench compare timed.json timed.json
    contains "$stderr" 'says nothing of speed'
    while read -r length command; do
        exits 0 pmubench stat -p $$ -e cpu-time --format json --shell -- "$command" </dev/null
        holds ".rows[].params.duration_ms == $length" || fail "in $command"
    done <<'END'
10000 ./wrk url
60000 ./wrk --duration=1m url 2>&1
1000 T=5; ./wrk -d "$T" url
3000 ab/ab -kt 3 url
3000 X=1 nice -n 1 ./pgbench -c4 '-T' 3
5000 ./iperf3 -c host -t 5 | tail -n 3
120000 ./siege 'url?a&b' -t2
5000 sh -c 'cd . && ./siege -t5S url'
10000 ./sysbench oltp run
null ./sysbench --time=0 --events=9 oltp run
null ./iperf3 -c host -n 1G
null ab/ab -n 9 -Ttext/plain url | ls -t
null ./pgbench sysbench -t9
null cd ab && ls -t url
null ./redis-benchmark -n 9 set wrk 1
END
}

@test "with nothing else to end it, Ctrl-C is the normal end" {
    serve threads 2
    env --default-signal=INT pmubench stat -p "$pid" -e page-faults:u -o result.json 2>log 3>&- &
    local tool=$!
    eventually grep -q 'until Ctrl-C' log
    "$SERVER" ask touch 1000
    kill -INT "$tool"
    wait "$tool"
    holds "(.partial | not) and ($(total page-faults) | . >= 2000 and . <= 2040)" result.json
    "$SERVER" ask touch 1
}

@test "a process that exits in the window is named, with the counts so far" {
    serve threads 2
    exits 3 pmubench stat -p "$pid" "${FAULTS[@]}" --shell -- \
        "'$SERVER' ask touch 1000; kill $pid; exec sleep 100"
    holds '[.failures[].code] == ["process-exited"]'
    contains "$stderr" "server (PID $pid) exited"
    faults 2000 2040
}

@test "a load generator that fails gives no figures, and one that goes on is ended by --duration" {
    serve threads 1
    exits 3 pmubench stat -p "$pid" "${FAULTS[@]}" -- sh -c 'echo refused >&2; exit 7'
    holds '.rows == []'
    contains "$stderr" 'the load generator'
    contains "$stderr" refused
    exits 3 pmubench stat -p "$pid" --timeout 0.1 -- sleep 100
    exits 0 pmubench stat -p "$pid" --duration 0.5 "${FAULTS[@]}" -- sh -c 'echo $$ >load; exec sleep 100'
    holds '.rows[].per == "window"'
    [[ ! -s load ]] || gone load
    "$SERVER" ask touch 1
}

@test "a missing process, a zombie and a thread each get their cause" {
    exits 3 pmubench stat -p 2147483647 --duration 0.1
    contains "$stderr" 'no such process'

    serve processes 1
    local worker
    worker=$(pgrep -P "$pid")
    kill "$worker"
    eventually has_ended "$worker"
    exits 3 pmubench stat -p "$worker" --duration 0.1
    contains "$stderr" zombie
    exits 0 pmubench stat -p "$pid" --duration 0.01
    kill "$pid"
    rm ready

    serve threads 1
    exits 2 pmubench stat -p "$(ps -L -o tid= -p "$pid" | tail -n 1)" --duration 0.1
    contains "$stderr" "thread of process $pid"
}

@test "what cannot go with -p is refused" {
    for bad in '' 0 -1 nginx 1.5; do
        exits 2 pmubench stat -p "$bad" --duration 0.1
        contains "$stderr" --pid
    done
    for bad in '-C 0' --huge-text '--timeout 1' --shell '-r 2' '--warmup 1' '-e sim.instructions'; do
        # shellcheck disable=SC2086
        exits 2 timeout 20 pmubench stat -p $$ $bad
    done
}
