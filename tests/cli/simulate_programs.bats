#!/usr/bin/env bats
# `stat --simulate` and `ab --cmd --simulate`, on a program whose unit of work is 4,000,000
# instructions.
# shellcheck disable=SC2016 # jq is full of dollars.
load helpers

COUNT='def row($e): .rows[] | select(.event == $e and .mode == "user"); def count: row("sim.instructions");'
INSTRUCTIONS=(-e sim.instructions --format json)

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cc -O2 -pthread -o old "$FIXTURES/counted.c"
    cc -O2 -pthread -o new -DEXTRA "$FIXTURES/counted.c"
}

setup() {
    needs valgrind
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_FILE_TMPDIR"/{old,new} .
}

counts() {
    holds "$COUNT $1" "${@:2}"
}

# units N HOW...: the function `work` ran N times, and nothing else of that size is in the count.
units() {
    exits 0 pmubench stat "${INSTRUCTIONS[@]}" -- ./old "${@:2}"
    counts "count | (.functions.work - $1 * 4e6 | . >= 0 and . < 20) and .value < ($1 + 0.5) * 4e6"
}

@test "a program gets the rows that Valgrind has, whatever the user's settings for it" {
    echo '--cache-sim=no --no-such-option' >.valgrindrc
    mkdir home && cp .valgrindrc home
    HOME=$PWD/home VALGRIND_OPTS=--no-such-option \
        exits 0 pmubench stat -e 'sim.*,page-faults:u' -o result.json -- ./old sweep
    counts 'row("sim.l1d_store_miss").value / 2048 | . >= 40 and . < 41' result.json
    counts 'row("sim.l1d_load_miss").value / 2048 | . >= 60 and . < 63' result.json
    counts 'row("sim.l2_store_miss").value / 2048 | . >= 1 and . < 2' result.json
    counts '[.rows[] | select(.source == "simulated" and .value) | .event + ":" + .mode] | sort ==
        (["instructions", "l1d_load_miss", "l1d_store_miss", "l1i_miss", "l2_load_miss",
          "l2_store_miss", "loads"] | map("sim." + . + ":user"))' result.json
    counts '.rows[] | select(.source == "simulated" and .value == null)
        | .reason.code == "not-modelled"' result.json
    counts 'row("page-faults") | .source != "simulated" and .value < 1000' result.json
    counts '.simulation | (.engine | test("Cachegrind")) and (.version | test("^3"))
        and [.model[].name] == ["L1d", "L1i", "L2"]' result.json

    exits 0 pmubench stat -e sim.l1d_load_miss --sim-caches 256K,1280K,8M --format json -- ./old sweep
    counts 'row("sim.l1d_load_miss").value < 3 * 2048 and .simulation.model[2].ways == 20'
    exits 3 pmubench stat -e sim.stores -- ./old
    contains "$stderr" 'read-modify-write only as a load'
}

@test "threads and children count once, and an exec loses nothing" {
    units 2 thread
    units 2 fork
    units 2 term
    mkdir '100% temporary'
    TMPDIR='100% temporary' units 3 exec ./old exec ./old
    units 2 system 'exec ./old'
}

@test "counts that would be incomplete are null, with the cause" {
    exits 3 pmubench stat "${INSTRUCTIONS[@]}" -- ./old kill
    counts 'count | .value == null and (.reason.message | test("SIGKILL"))'
    exits 3 pmubench stat "${INSTRUCTIONS[@]}" -- ./old unknown
    counts '(count | .reason.code == "not-emulated") and .rows[0].value > 0'
    cp old privileged && chmod u+s privileged
    exits 3 pmubench stat "${INSTRUCTIONS[@]}" -- ./privileged
    counts 'count | .reason.code == "privileged"'
    exits 3 pmubench ab --cmd -e sim.instructions ./old './old unknown'
    contains "$output$stderr" AVX-512
}

@test "a stripped static program that forks is not counted twice" {
    cc -O2 -pthread -static -s -o bare "$FIXTURES/counted.c" || skip 'no static C library'
    exits 3 pmubench stat "${INSTRUCTIONS[@]}" -- ./bare fork
    counts 'count | .reason.code == "counts-lost"'
}

@test "a program that starts where TMPDIR leads nowhere is counted, or the count is lost" {
    mkdir tmp sub
    TMPDIR=tmp exits 0 pmubench stat "${INSTRUCTIONS[@]}" -- sh -c 'cd sub; ../old; :'
    counts 'count | .value > 4e6'
    exits 3 pmubench stat "${INSTRUCTIONS[@]}" -- sh -c 'TMPDIR=/nonexistent ./old; :'
    counts 'count | .value == null and (.reason.message | test("TMPDIR"))'
}

@test "without Valgrind, nothing runs and the remedy is given" {
    exits 3 env PATH=/nonexistent "$PMUBENCH" stat --simulate -- /bin/sh -c ': >ran'
    contains "$stderr" 'apt-get install valgrind'
    [[ ! -e ran ]]
}

@test "what cannot be simulated is refused before anything runs" {
    local options
    for options in --simulate '--sim-caches host' '-e sim.instructions'; do
        # shellcheck disable=SC2086 # several words
        exits 2 pmubench stat -p $$ $options -- touch ran
        contains "$stderr" ' -p'
    done
    exits 2 pmubench stat --simulate --duration 1 -- touch ran
    contains "$stderr" '--duration goes by the clock'
    exits 2 pmubench stat -e sim.instructions -I 100 -- touch ran
    contains "$stderr" '--interval goes by the clock'
    [[ ! -e ran ]]
}

@test "Ctrl-C under Valgrind keeps the real rows, and leaves no process or file" {
    mkdir tmp
    TMPDIR=$PWD/tmp exits 130 pmubench stat "${INSTRUCTIONS[@]}" --timeout 120 -- bash -c '
        [[ $LD_PRELOAD == *vgpreload* ]] || exit 0
        (while :; do :; done) &
        echo $$ $! >pids
        measurer=${PMUBENCH_LEDGER#/proc/}
        kill -INT "${measurer%%/*}"
        wait'
    counts '.partial and .rows[0].value > 0 and (count | .reason.code == "interrupted")'
    read -r parent child <pids
    eventually has_ended "$parent"
    eventually has_ended "$child"
    equals "$(ls -A tmp)" ''
}

@test "instructions that a branch skips are not counted" {
    [[ $(uname -m) == x86_64 ]] || skip 'x86 code'
    # 1 + 1000 * 4 + 500 * 2 + 250 * 2 + 3 instructions.
    echo '.globl _start; _start: mov $1000, %ecx
        1: test $1, %ecx; jz 2f; test $2, %ecx; jz 2f; nop; nop
        2: dec %ecx; jnz 1b
        mov $60, %eax; xor %edi, %edi; syscall' >skips.s
    cc -static -nostdlib -o skips skips.s
    exits 0 pmubench stat "${INSTRUCTIONS[@]}" -- ./skips
    counts 'count.value == 5504'
}

@test "another locale is no change in a program that loads it" {
    LC_ALL=C exits 0 pmubench stat -e sim.instructions -o plain.json -- wc /dev/null
    LC_ALL='' LANG=C.UTF-8 exits 0 pmubench stat -e sim.instructions -o utf8.json -- wc /dev/null
    exits 2 pmubench compare plain.json utf8.json
    contains "$stderr" 'different locales (old has C; new has C.UTF-8'

    jq "$COUNT"' del(count.functions.setlocale)' plain.json >indifferent.json
    jq '.simulation.locale = "de_DE"' indifferent.json >german.json
    exits 0 pmubench compare indifferent.json german.json
}

@test "a simulated run gets the input and the preparation of a real one" {
    echo ./old >script
    exits 0 pmubench stat "${INSTRUCTIONS[@]}" --input script --prepare 'mkdir made' \
        --shell -- 'rmdir made && read -r line && $line'
    counts 'count.functions.work >= 4e6'
}

@test "one more instruction in 400 fails the default gate, and its function is named" {
    exits 1 pmubench ab --cmd --simulate -o comparison.json ./old ./new
    contains "$output" 'sim.instructions changed in work (+10000)'
    counts 'count | .method == "exact" and .new - .old == 10000 and .functions[0].name == "work"' \
        comparison.json
    counts '[.rows[] | select(.gated).event] == ["sim.instructions"] and .simulation.engine != null' \
        comparison.json
}

@test "a longer path is no change, even at a threshold of 0" {
    mkdir a a-much-longer-name && cp old a && cp old a-much-longer-name
    exits 0 pmubench ab --cmd "${INSTRUCTIONS[@]}" --threshold 0 ./a/old ./a-much-longer-name/old
    counts 'count | (.new - .old | fabs) < 50'
}

@test "a count that depends on the clock or on addresses is seen to vary" {
    for seed in clock address; do
        exits 0 pmubench stat "${INSTRUCTIONS[@]}" -r 3 -- ./old "$seed"
        counts '(count.samples | length == 3 and (unique | length) > 1) and .notes[-1].code == "count-varies"'
    done
}

@test "stored counts are exact only from three runs, and only under one engine" {
    exits 0 pmubench stat -e sim.instructions --name p -o one.json -- ./old
    # vary FILE FACTORS [FILTER]: a copy whose samples are those multiples of the count.
    vary() {
        jq "$COUNT"' count |= (.value as $v | .samples = ('"$2"' | map(. * $v | round))
            | .value = (.samples | sort[length / 2 | floor]) | '"${3:-.})" one.json >"$1"
    }
    vary three.json '[1, 1, 1]'
    vary three-more.json '[1.001, 1.001, 1.001]'
    exits 1 pmubench compare three.json three-more.json
    exits 0 pmubench compare three.json three-more.json --threshold 1%

    exits 0 pmubench compare one.json one.json --format json
    counts 'count | .verdict == "unchanged" and .method != "exact"'
    vary more.json '[1.02]'
    exits 3 pmubench compare one.json more.json
    contains "$output$stderr" '-r 3'
    vary far.json '[1.2]'
    exits 1 pmubench compare one.json far.json
    vary seeded.json '[1.5]' '.may_vary = true'
    exits 3 pmubench compare one.json seeded.json
    vary noisy.json '[1.02, 1.025, 1.03]'
    exits 3 pmubench compare three.json noisy.json
    vary level.json '[0.999, 1, 1.001]'
    exits 0 pmubench compare three.json level.json

    vary seeded-same.json '[1]' '.may_vary = true'
    exits 0 pmubench compare one.json seeded-same.json
    for factor in 0.99 1.0005 1.005 1.02; do
        vary seeded.json "[$factor]" '.may_vary = true'
        exits 3 pmubench compare one.json seeded.json
        contains "$stderr" '-r 3'
    done

    vary longer.json '[1.0005, 1.0005, 1.0005]' '.startup += 3000'
    exits 0 pmubench compare three.json longer.json --threshold 0 --format json
    counts 'count.reason.code == "startup"'

    jq '.simulation.engine = "QEMU"' three.json >other.json
    exits 2 pmubench compare three.json other.json
    contains "$stderr" 'different simulators'
}
