#!/usr/bin/env bats
# shellcheck disable=SC2016 # the commands under test expand their own variables
load helpers
load programs

# agrees_with_perf JOB LEAST: page faults in both modes are within 1% of perf stat's.
agrees_with_perf() {
    needs perf
    needs_kernel_mode
    perf stat -x, -o perf.csv -e page-faults -- "$WORKLOAD" "$1" 5000 || skip 'perf does not work'
    local theirs
    theirs=$(awk -F, '/page-faults/ { print $1 }' perf.csv)
    exits 0 pmubench stat -e page-faults -r 3 --format json -- "$WORKLOAD" "$1" 5000
    holds "[$(row workload page-faults) | .value] | add | . > $2 and (. / $theirs - 1 | fabs) < 0.01"
}

@test "page faults agree with perf stat for one thread" {
    agrees_with_perf touch 5000
}

@test "page faults agree with perf stat for threads" {
    agrees_with_perf threads 20000
}

@test "page faults agree with perf stat for children" {
    agrees_with_perf forks 20000
}

@test "faults taken in a system call are the kernel's, not the user's" {
    needs_kernel_mode
    exits 0 pmubench stat -e page-faults -r 1 --format json -- "$WORKLOAD" read 4000
    holds "$(row workload page-faults kernel) | .value >= 4000 and .value < 4100"
    holds "$(row workload page-faults user) | .value < 1000"
}

@test "the default gives time, CPU time and peak memory, unpinned" {
    exits 0 pmubench stat -o result.json -- "$WORKLOAD" touch 16384
    contains "$output" peak-memory
    holds "$(row workload time) | .value > 0 and .per == \"run\" and (.samples | length) == 7" result.json
    holds "$(row workload cpu-time) | .source == \"rusage\"" result.json
    holds "$(row workload peak-memory) | .value / (16384 * $(getconf PAGESIZE)) | . > 1 and . < 1.5" result.json
    holds '.machine.pinned_cpu == null' result.json
    exits 0 pmubench report result.json
}

@test "CPU time is split by mode only where timer ticks can tell" {
    local modes='[.rows[] | select(.event == "cpu-time") | .mode]'
    exits 0 pmubench stat -e cpu-time -r 1 --format json -- \
        bash -c 'ulimit -S -t 1; trap exit XCPU; while :; do :; done'
    holds "$modes == [\"user\", \"kernel\"]"
    holds "[$(row bash cpu-time) | .value] | .[0] > .[1]"
    exits 0 pmubench stat -e cpu-time -r 1 --format json -- true
    holds "$modes == [\"all\"]"
    # Linux books most of these children as all user time.
    exits 0 pmubench stat -e cpu-time -r 1 --format json -- sh -c 'for i in $(seq 1000); do env true; done'
    holds "$modes == [\"all\"]"
    exits 3 pmubench stat -e cpu-time:k -r 1 --format json -- true
    holds "$(row true cpu-time) | .value == null and .reason.code == \"no-split\""
    contains "$stderr" 'timer ticks'
}

@test "a small program's peak memory is its own, not that of pmubench" {
    needs_no_sanitizer
    build_workload small -static || skip 'no static C library'
    exits 0 pmubench stat -r 3 --format json -- ./small touch 400
    holds "$(row small peak-memory) | .value - 400 * $(getconf PAGESIZE) | fabs < 1200000"
}

@test "time is elapsed time, and CPU time is not" {
    exits 0 pmubench stat -e cpu-time -r 1 --format json -- sleep 0.3
    holds "$(row sleep time) | .value >= 3e8"
    holds "[$(row sleep cpu-time) | .value] | add < 1e8"
}

@test "more events than counters take more runs, and each is exact" {
    needs_breakpoints
    needs_no_sanitizer
    local events=mem:0x10000000:w:u,mem:0x10000008:w:u,mem:0x10000010:w:u,mem:0x10000018:w:u
    events+=,mem:0x10000020:w:u,mem:0x10000028:w:u
    exits 0 pmubench stat -e "$events" -r 2 --prepare 'echo >>runs' --format json -- "$WORKLOAD" stores 10
    holds '[.rows[] | select(.source == "counted") | .samples] == [range(1; 7) | [. * 10, . * 10]]'
    holds "(.passes | length) as \$passes | \$passes > 1 and 2 * \$passes == $(wc -l <runs)"

    exits 0 pmubench stat -e "$events" -r 2 --format json -- "$MARKED" stores 10
    holds '[.rows[] | select(.benchmark == "stores" and (.event | startswith("mem"))) | .value * 6 | round]
        == [range(1; 7) | . * 10]'
}

@test "--warmup and --prepare run as often as they should, in order" {
    exits 0 pmubench stat -e page-faults -r 2 --warmup 1 --prepare 'echo prepare >>log' --format json \
        -- sh -c 'echo run >>log'
    equals "$(xargs <log)" 'prepare run prepare run prepare run'
    holds '.rows[].samples | length == 2'
}

@test "--prepare is not counted, and its failure is named" {
    exits 0 pmubench stat -e page-faults -r 1 --prepare "'$WORKLOAD' touch 9000" --format json -- true
    holds "[$(row true page-faults) | .value] | add < 2000"
    exits 3 pmubench stat --prepare 'exit 4' -- true
    contains "$stderr" "--prepare: 'exit 4' failed with exit status 4"
}

@test "output goes to a pipe, unless --stdout null" {
    exits 0 pmubench stat -r 1 -- test -p /dev/stdout
    exits 0 pmubench stat -r 1 --stdout null -- test /dev/stdout -ef /dev/null
    exits 2 pmubench stat --stdout file -- true
}

@test "output takes no memory or file, however long" {
    needs_no_sanitizer
    exits 0 bash -c 'ulimit -v 100000 -f 8 && exec "$@"' bash \
        pmubench stat -r 1 --shell -- 'head -c 300M /dev/zero && head -c 300M /dev/zero >&2'
}

@test "under a limit on file size or address space, only regions are lost" {
    needs_no_sanitizer
    local limit
    for limit in '-f 64' '-v 100000'; do
        exits 3 bash -c "ulimit $limit"' && exec "$@"' bash pmubench stat -r 2 --format json -- "$MARKED" nested
        holds "$(row marked time) | .value > 0"
        holds '.failures[] | .code == "no-room" and (.message | contains("ulimit"))'
    done
}

@test "CPU time has the work of a child that was left a zombie" {
    needs_perf_event
    exits 0 pmubench stat -e cpu-time,task-clock -r 3 --format json -- "$WORKLOAD" zombie 50000000
    holds "([$(row workload cpu-time) | .value] | add) > ($(row workload task-clock) | .value) / 10"
}

@test "usage that lacks a discarded child is null, however deep that was" {
    needs_perf_event
    exits 0 pmubench stat -e cpu-time -r 3 --format json --shell -- "'$WORKLOAD' unreaped 100000000; true"
    holds '.rows[] | select(.source == "rusage") | .value == null and .reason.code == "unreaped-children"'
    holds 'any(.notes[]; .code == "unreaped-children")'
}

@test "without perf_event, a command that ignores SIGCHLD has no usage" {
    local refuse=$PMUBENCH_BUILD/tests/tools/refuse_perf
    "$refuse" 1 true || skip 'no seccomp here'
    exits 0 "$refuse" 1 pmubench stat -e cpu-time,page-faults -r 1 --format json -- "$WORKLOAD" unreaped 1
    holds '[.rows[] | select(.reason.code == "unreaped-children") | .event] | sort
        == ["cpu-time", "page-faults", "peak-memory"]'
}

@test "perf's user_time and system_time are cpu-time's two modes" {
    exits 0 pmubench stat -e duration_time,user_time,system_time -r 1 --format json -- true
    holds '[.rows[].event] == ["time", "cpu-time", "peak-memory"]'
    exits 0 pmubench stat -e user_time -r 1 --format json -- \
        bash -c 'ulimit -S -t 1; trap exit XCPU; while :; do :; done'
    holds "[$(row bash cpu-time) | [.mode, .value > 0]] == [[\"user\", true]]"
}

@test "--per divides all but peak memory" {
    for per in 4096 4Ki 4.096K 4.096e3; do
        exits 0 pmubench stat -e page-faults -r 1 --per "$per" --format json -- "$WORKLOAD" touch 4096
        holds "$(row workload time) | .per == \"item\" and .divisor == 4096"
        holds "$(row workload peak-memory) | .per == \"run\" and .divisor == 1"
    done
    for per in 0 -1 nan many; do
        exits 2 pmubench stat --per "$per" -- true
    done
}

@test "the command is pinned only when -C asks" {
    local mine cpu
    mine=$(grep Cpus_allowed_list /proc/self/status | cut -f2)
    cpu=${mine%%[-,]*}
    exits 0 pmubench stat -r 1 -- sh -c 'grep Cpus_allowed_list /proc/self/status | cut -f2 >free'
    equals "$(<free)" "$mine"
    exits 0 pmubench stat -r 1 -C "$cpu" --format json -- \
        sh -c 'grep Cpus_allowed_list /proc/self/status | cut -f2 >pinned'
    equals "$(<pinned)" "$cpu"
    holds ".machine.pinned_cpu == $cpu"
}

@test "no shell reads the command unless --shell asks" {
    exits 0 pmubench stat -r 1 --show-output -- echo '$HOME' '>' made
    contains "$stderr" '$HOME > made'
    [[ ! -e made ]]
    exits 3 pmubench stat -- 'echo a > made'
    contains "$stderr" --shell
    exits 0 pmubench stat -r 1 --shell --format json -- 'LANG=C echo a > made'
    equals "$(<made)" a
    holds '.rows[].benchmark == "echo"'
}

@test "what the command prints stays out of the JSON" {
    exits 0 pmubench stat -r 1 --format json -- sh -c 'echo $((6 * 7))out; echo $((6 * 7))err >&2'
    holds '.format == "pmubench-result"'
    lacks "$output$stderr" 42out
    lacks "$output$stderr" 42err
    exits 0 pmubench stat -r 1 --show-output --format json -- sh -c 'echo $((6 * 7))out'
    holds '.format == "pmubench-result"'
    contains "$stderr" 42out
}

@test "a command that cannot start is named, with the cause" {
    echo 'true' >plain
    printf '#!/no/such/shell\n' >orphan
    cp plain headless
    chmod +x orphan headless
    exits 3 pmubench stat -- no-such-program
    contains "$stderr" "'no-such-program': command not found"
    exits 3 pmubench stat -- ./plain
    contains "$stderr" 'Permission denied'
    exits 3 pmubench stat -- ./headless
    contains "$stderr" '#!'
    exits 3 pmubench stat -- ./orphan
    contains "$stderr" interpreter
    exits 3 pmubench stat -- headless
    contains "$stderr" 'put ./ before it'
}

@test "a program that Linux takes the counters off is refused, not shown as 0" {
    needs_perf_event
    cp "$(type -P true)" privileged
    chown nobody privileged || skip 'cannot give a file away'
    chmod u+s privileged
    exits 3 pmubench stat -e page-faults -- ./privileged
    contains "$stderr" set-user-ID
    exits 3 pmubench layout ./privileged --
    contains "$stderr" set-user-ID
    exits 0 pmubench stat -e cpu-time -r 1 -- ./privileged
}

@test "counts that lack a set-user-ID child are dropped" {
    needs_perf_event
    needs_no_sanitizer # whose leak check cannot attach to a set-user-ID process
    cp "$WORKLOAD" privileged
    chown nobody privileged || skip 'cannot give a file away'
    chmod u+s privileged
    [[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip 'set-user-ID has no effect here'
    exits 3 pmubench stat -e page-faults -r 1 --format json -- env ./privileged spin 500000000
    holds "$(row env page-faults) | .value == null"
    contains "$stderr" set-user-ID
    # Nearly all of this is kernel time.
    local fill=(if=/dev/zero of=/dev/null bs=128M count=20)
    cp "$(type -P dd)" dd
    exits 0 pmubench stat -e page-faults -r 1 -- env ./dd "${fill[@]}"
    chown nobody dd
    chmod u+s dd
    exits 3 pmubench stat -e page-faults -r 1 --format json -- env ./dd "${fill[@]}"
    holds "all($(row env page-faults); .value == null)"
}

@test "a failure quotes the command's last words, and replaces no file" {
    echo kept >result.json
    exits 3 pmubench stat -o result.json -- sh -c 'seq 100000 >&2; echo $((6 * 7)) is wrong >&2; exit 7'
    contains "$stderr" 'exit status 7'
    contains "$stderr" '42 is wrong'
    ((${#stderr} < 3000))
    equals "$(<result.json)" kept
}

@test "a run that is killed is never averaged in" {
    exits 3 pmubench stat -e page-faults --format json -- \
        sh -c 'echo >>runs; [ "$(wc -l <runs)" -lt 3 ] || kill -SEGV $$'
    contains "$stderr" 'signal 11'
    holds '.rows[].samples | length == 2'
    holds '.failures[0].code == "command-failed"'
}

@test "--ignore-failure accepts an exit status, but not a signal" {
    exits 0 pmubench stat -r 1 --ignore-failure -- false
    contains "$stderr" 'status 1'
    exits 3 pmubench stat -r 1 --ignore-failure -- sh -c 'kill $$'
}

@test "--timeout ends the command and its children" {
    exits 3 pmubench stat --timeout 1 -- sh -c 'sleep 600 & echo $! >child; wait'
    contains "$stderr" 'after 1 s'
    gone child
}

@test "Ctrl-C keeps the finished rounds and leaves no process, even one in another session" {
    cat >job <<'END'
[ -e once ] || exec touch once
trap '' INT TERM
echo $$ >shell
sleep 600 &
echo $! >child
setsid sh -c 'echo $$ >daemon; exec sleep 600' &
wait
END
    env --default-signal=INT pmubench stat -e page-faults -o result.json -- sh job 3>&- &
    local tool=$! code=0
    appears daemon
    kill -INT "$tool"
    wait "$tool" || code=$?
    equals "$code" 130
    gone shell child daemon
    holds '.partial and all(.rows[]; .samples | length == 1)' result.json
}

@test "bad usage is refused" {
    exits 2 pmubench stat
    exits 2 pmubench stat --
    exits 2 pmubench stat ls -- -l
    exits 2 pmubench stat --warmup few -- true
    exits 2 pmubench stat --huge-text --shell -- true
}

@test "without --, a command keeps its options, and one that could be pmubench's is refused" {
    exits 0 pmubench stat -r 1 mkdir -p one/two
    [ -d one/two ]
    echo kept >sorted
    exits 2 pmubench stat sort -o sorted /etc/passwd
    contains "$stderr" "'-o' could be meant for sort or for pmubench"
    equals "$(cat sorted)" kept
}

@test "a named event that cannot be counted is a failure, not a zero" {
    needs_no_pmu
    exits 3 pmubench stat -e cycles,page-faults -r 1 --format json -- true
    holds "$(row true cycles) | .value == null and .reason.code != null"
}

@test "two stored results of one program match from any folder" {
    mkdir one two
    cp "$WORKLOAD" one
    cp "$WORKLOAD" two
    pmubench stat -e page-faults -o old.json -- one/workload touch 2000
    pmubench stat -e page-faults -o new.json -- two/workload touch 8000
    exits 1 pmubench compare old.json new.json --gate page-faults
}

@test "--huge-text puts the text on huge pages, as the program itself sees" {
    needs_2m_pages
    for kind in -pie -no-pie -static; do
        build_workload aligned "$kind" "$HUGE_TEXT" || continue
        exits 3 pmubench stat -r 1 -- ./aligned huge
        exits 0 pmubench stat -r 2 --huge-text --format json -- ./aligned huge
        holds '.findings[] | .code == "huge-text" and (.message | startswith("100%"))'
    done
    [[ -x aligned ]]
}

@test "--huge-text says what to relink with" {
    needs_2m_pages
    build_workload plain
    exits 3 pmubench stat --huge-text -- ./plain huge
    contains "$stderr" "relink it with $HUGE_TEXT"
}
