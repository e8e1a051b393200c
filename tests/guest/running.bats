#!/usr/bin/env bats
# `stat -p`, `--duration` and `-I` on a real PMU driver, and as a user who may not watch everything.
load helpers
load ../cli/programs
load ../cli/servers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    guest_cc -O2 -pthread -D_GNU_SOURCE -o server "$PMUBENCH_SRC/tests/tools/server.c"
    boot --file server <<'END'
serve() {
    rm -f ready requests replies
    "$@" &
    until [ -s ready ]; do sleep 0.01; done
    pid=$(cat ready)
}
stat='pmubench stat --format json'
# Raw 0x08 counts instructions too: this is ten counters, where the PMU has six.
many=instructions,r8,r08,r008,r0008
chmod 777 .

serve ./server threads 4
record threads $stat -p $pid -r 3 --warmup 1 -e instructions -- ./server ask spin 1000000
record passes $stat -p $pid -e $many -- ./server ask spin 1000000
record series $stat -p $pid -I 10 -e instructions:u,cycles:u --metric ipc=instructions:u/cycles:u \
    -- ./server ask spin 5000000
record idle $stat -p $pid --duration 0.1 -e $many
(sleep 2 && ./server ask spin 1000000 && sleep 2 && kill $pid) &
record turns $stat -p $pid -e $many
wait

serve ./server processes 4
record processes $stat -p $pid -e instructions:u -- ./server ask spin 1000000
record forbidden as_user $stat -p $pid --duration 0.1
sysctl -w kernel.perf_event_paranoid=2
record foreign as_user $stat -p $pid --duration 0.1
mount -o remount,hidepid=2 /proc
record hidden as_user $stat -p $pid --duration 0.1
mount -o remount,hidepid=0 /proc
kill $pid

serve as_user ./server secretive 1
record secretive as_user $stat -p $pid --duration 0.1
kill $pid
serve as_user ./server threads 4
record plain as_user $stat -p $pid -e instructions,cs -- ./server ask spin 1000000
kill $pid

record cut $stat --duration 0.05 -I 10 -e $many -- sh -c 'while :; do :; done'
record interrupted $stat -e $many -- sh -c 'kill -TERM $PPID; exec sleep 100'
END
}

# Four workers take a million turns of two instructions, and some more to meet and to reply.
KNOWN='. >= 8000000 and . < 8005000'

@test "a running program's instructions are those of its threads' loops" {
    replay 0 threads
    holds "$(row server instructions user) | .samples | length == 3 and all($KNOWN)"
    holds "$(row server instructions kernel) | .value > 0"
}

@test "so are those of its worker processes" {
    replay 0 processes
    holds "$(row server instructions user) | .value | . >= 8000000 and . < 8020000"
}

@test "more events than counters take more windows, each of them exact" {
    replay 0 passes
    holds '(.passes | length) == 2'
    holds "[.rows[] | select(.mode == \"user\") | .value] | length == 5 and all(. >= 8000000 and . < 8020000)"
    contains "$stderr" '2 windows'
}

@test "an idle process counts 0, and is not taken for lost counters" {
    replay 0 idle
    holds '[.rows[] | select(.source == "counted") | .value] | length == 10 and all(. == 0)'
    contains "$stderr" '2 windows of 0.1 s'
}

@test "with no fixed end, the passes take turns and nothing is scaled" {
    replay 0 turns
    contains "$stderr" 'took turns'
    holds '[.rows[] | select(.event == "instructions" or .event == "r0008") | select(.mode == "user")]
        | (map(.pass) == [0, 1]) and (map(.value) | add | . > 0 and . < 8020000)'
}

@test "a series of instructions adds up, and has its metric" {
    replay 0 series
    holds "$ADDS_UP"
    holds "$(row server instructions user) | (.series.values | length) >= 3 and (.value / 4e7 - 1 | fabs) < 0.001"
    holds "$(row server ipc) | .series.values[1] - 1 | fabs < 0.001"
}

@test "a plain user counts user mode of their own process" {
    replay 3 plain
    holds "$(row server instructions user) | .value | . >= 8000000 and . < 8020000"
    holds "($(row server instructions kernel)), ($(row server cs)) | .reason.code == \"kernel-forbidden\""
}

@test "a process that may not be watched gets the true cause" {
    for pair in 'forbidden:perf_event_paranoid is 3' 'foreign:another user (uid 0)' hidden:hidepid \
        'secretive:not dumpable'; do
        replay 3 "${pair%%:*}"
        contains "$stderr" "${pair#*:}"
    done
}

@test "--duration counts each pass of a command that is still running" {
    replay 0 cut
    holds "$ADDS_UP"
    # The emulator runs an instruction in each nanosecond.
    holds "[$(total instructions), $(total r0008)] | all(. > 4e7 and . < 6e7)"
}

@test "an interrupt in the first pass leaves the others without a value" {
    replay 130 interrupted
    holds "$(row sh instructions user) | .value > 0"
    holds "$(row sh r0008 user) | .value == null and .reason.code == \"interrupted\""
}
