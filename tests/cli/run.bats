#!/usr/bin/env bats
# The main job, with whatever counters this machine has.
# shellcheck disable=SC2016,SC2154
load helpers

# faults_are JSON: the user-mode faults per page of each variant's phases, such as "NoInit main".
faults_are() {
    holds '(.machine.page_size / .machine.line_size) as $lines
        | [.rows[] | select(.event == "page-faults" and .mode == "user")
           | {key: "\(.variant) \(.phase)", value: (.value * $lines)}] | from_entries == '"$1"
}

valid() {
    "$PYTHON" -m jsonschema --instance "$1" "$PMUBENCH_SRC/docs/result.schema.json"
}

@test "first touches fault exactly once a page, and only StoreInit spares the main loop" {
    needs_perf_event
    exits 0 pmubench run -e page-faults -r 2 --format json
    faults_are '{"NoInit main": 1, "LoadInit init": 1, "LoadInit main": 1,
                 "StoreInit init": 1, "StoreInit main": 0}'
    holds '.rows[] | .params.size == 67108864 and .per == "line"'
}

@test "no sample holds a fault of the harness, not even the first" {
    needs_perf_event
    exits 0 pmubench run -e page-faults:u --size 64K --variant all --format json
    faults_are '{"NoInit main": 1, "LoadInit init": 1, "LoadInit main": 1, "StoreInit init": 1,
                 "StoreInit main": 0, "Populate init": 0, "Populate main": 0, "Flushed init": 1,
                 "Flushed main": 0, "Warm init": 1, "Warm main": 0}'
    holds '.rows[] | select(.event == "page-faults") | (.samples | unique | length) == 1'
}

@test "user and kernel counts are disjoint and share a pass" {
    needs_kernel_mode
    exits 0 pmubench run -e page-faults --size 1M --variant NoInit --format json
    holds '[.rows[] | select(.event == "page-faults") | [.mode, .pass, .value > 0]]
        == [["user", 0, true], ["kernel", 0, false]]'
}

@test "each value follows from its samples" {
    exits 0 pmubench run --size 256K --variant NoInit,Warm --format json
    holds '.rows[] | select(.value != null and (.samples | all)) | (.samples | sort) as $s
        | (.value - ($s[3] - .overhead) / .divisor | fabs) < 1e-9 and .low <= .value and .value <= .high'
    holds '.rows[] | select(.variant == "Warm" and .phase == "main" and .event == "time")
        | .divisor == .repeats * 4096 and .overhead > 0'
}

@test "cpu-time is sampled in a pass of its own, and finds the kernel behind first touches" {
    needs_perf_event
    exits 0 pmubench run -e cpu-time --size 128M -r 3 --variant NoInit,StoreInit --format json
    holds '[.passes[].read_path] == ["none", "sampling"]'
    holds '.rows[] | [.source, .pass] == if .event == "time" then ["clock", 0] else ["sampled", 1] end'
    holds '[.rows[] | select(.event == "cpu-time" and .phase == "main").value]
        | .[1] > .[0] and .[2] > .[3]'
}

@test "in every round, one thread's user and kernel time add up to no more than its time" {
    needs_perf_event
    exits 0 pmubench run store_line load -e cpu-time --size 32M -r 3 --variant NoInit,Warm --format json
    holds '[.rows[] | select(.phase == "main")] | group_by([.benchmark, .variant])[]
        | map(.samples) | transpose[] | select(all(. != null)) | .[1] + .[2] <= .[0] + 1'
}

@test "bodies are named by their text, or numbered if that is long or the same" {
    local small=(--size 4K --variant Warm -r 1 -e time --format json)
    exits 0 pmubench run --asm nop --asm $' nop\n  nop ' "${small[@]}"
    holds '[.states[].benchmark] == ["nop", "nop; nop"]'
    exits 0 pmubench run --asm nop store_line --asm nop "${small[@]}"
    holds '[.states[].benchmark] == ["asm#1", "store_line", "asm#2"]'
    exits 0 pmubench run --asm nop "${small[@]}"
    holds '[.states[].benchmark] == ["asm"]'
}

@test "a phase too short to sample has a reason and not a zero" {
    needs_perf_event
    exits 0 pmubench run --size 4K --variant StoreInit --format json
    holds '.rows[] | select(.event == "cpu-time" and .phase == "main") | .reason.code == "too-short"'
}

@test "without a PMU one short note gives the remedy, and a named one is exit 3" {
    needs_no_pmu
    needs_kernel_mode
    exits 0 pmubench run --size 1M -r 1 -o run.json
    equals "$stderr" \
        'pmubench: note: this machine has no PMU, so no hardware events; add --simulate for simulated ones'
    lacks "$output" no-pmu
    holds '.rows[] | select(.event == "cycles") | .value == null and .reason.code == "no-pmu"' run.json
    exits 3 pmubench run --size 1M -r 1 -e cycles,page-faults
    contains "$stderr" "cannot count cycles"
    contains "$output" page-faults
}

@test "more breakpoints than registers take more passes, and every one counts" {
    needs_breakpoints
    cat >six.c <<'END'
#include <sys/mman.h>
static volatile long *cells;
__attribute__((constructor)) static void map(void)
{
    cells = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_POPULATE, -1, 0);
}
void kernel(void)
{
    for (int i = 0; i < 6; i++)
        for (int n = 0; n <= i; n++)
            cells[i] = n;
}
END
    local events=() i
    for i in 00 08 10 18 20 28; do events+=(-e "mem:0x100000$i/8:w:u"); done
    exits 0 pmubench run six.c --size 4K --variant NoInit -r 2 "${events[@]}" --format json
    holds '[.rows[] | select(.source == "counted").samples] == [range(1; 7) | [., .]]'
    holds '.passes | length > 1'
}

@test "the table has the ten columns and fits 120" {
    needs_kernel_mode
    exits 0 pmubench run --size 4M -r 1
    [[ $output =~ NoInit\ +.*LoadInit\ +.*StoreInit ]]
    [[ $output =~ U\ .*K\ .*1U\ .*1K\ .*2U\ .*2K\ .*1U\ .*1K\ .*2U\ .*2K ]]
    (($(LC_ALL=C.UTF-8 wc -L <<<"$output") <= 120))
    lacks "$output$stderr" $'\e'
}

@test "-o saves what the schema describes, and the table is still printed" {
    needs_python jsonschema
    exits 0 pmubench run store_line copy --size 64K,128K -r 6 --metric 'x=time*2' -o saved.json
    contains "$output" time
    valid saved.json
    valid "$FIXTURES/result-v1.json"
    jq '.rows[0].value = null' saved.json >broken.json
    run ! valid broken.json
}

@test "the version 1 fixture opens whole" {
    exits 0 pmubench report --format json "$FIXTURES/result-v1.json"
    equals "$(jq -S "$BY_VALUE" <<<"$output")" "$(jq -S "$BY_VALUE" "$FIXTURES/result-v1.json")"
}

@test "-o follows a link, and keeps a private file private" {
    echo old >real.json
    chmod 600 real.json
    ln -s real.json link.json
    exits 0 pmubench run --size 4K -r 1 -o link.json
    [[ -L link.json ]]
    holds '.version == 1' real.json
    equals "$(stat -c %a real.json)" 600
}

@test "an unwritable -o is refused before measuring" {
    exits 2 timeout 20 pmubench run -r 100000 -o missing/out.json
    contains "$stderr" missing/out.json
    exits 2 pmubench run -o .
    contains "$stderr" folder
}

@test "-o replaces no input, and puts no JSON under another format's name" {
    echo kept >mine.c
    exits 2 pmubench run mine.c -o ./mine.c
    contains "$stderr" 'would replace mine.c'
    exits 2 pmubench stat -o mine.c -- cat mine.c
    equals "$(cat mine.c)" kept
    exits 2 pmubench run -o out.CSV
    contains "$stderr" 'pmubench report'
    [ ! -e out.CSV ]
}

@test "Ctrl-C saves the finished rounds, marked partial" {
    exits 130 timeout --preserve-status -s INT 3 pmubench run --size 8M -r 20000 -e page-faults -o part.json
    holds '.partial and ([.rows[].samples | length] | unique | length == 1 and .[0] < 20000)' part.json
    holds '.rows[] | select(.event == "time").samples | all' part.json
}

@test "misspelt names get exit 2 and the nearest" {
    local case
    for case in 'rnu|run' 'run stor_line|store_line' 'run -e page-fualts|page-faults' \
        'run --varient Warm|--variant' 'run --variant Wram|Warm' 'run --format jsno|json' \
        'run --pages huge|hugetlb' 'run --backing file|file-private' 'run -s store|stores'; do
        # shellcheck disable=SC2086
        exits 2 pmubench ${case%|*}
        contains "$stderr" "${case#*|}"
    done
}

@test "options as people type them give the same rows" {
    local filter='[.rows[] | [.params, .variant, .phase, .event, .mode, (.samples | length)]]'
    exits 0 pmubench run --size 64K,128K --variant NoInit,StoreInit -r 2 -e page-faults --format json
    local clean=$output
    exits 0 pmubench run --Size='64 kib; 128 KB' --variant ' noinit' --variant STOREINIT, -r2 \
        -ePage-Faults --format=JSON
    equals "$(jq -c "$filter" <<<"$output")" "$(jq -c "$filter" <<<"$clean")"
}

@test "bad values name the option and the cause" {
    local case
    for case in '-r 0|--rounds' '-r many|whole number' '--size 12|one stride' '--size 1X|--size' \
        '--code-offset 64|limit of 63' '--threads 0|--threads' '--threads 9999|a CPU for each' \
        '--param x|--param' '--param x=1 --param x=2|twice' '--timeout soon|--timeout' \
        '--size|needs a value' '--name a,b --name c|one name for each' '-C 99999|99999' \
        'store_line store_line|--name' '--pages hugetlb --backing heap|anon or shared'; do
        # shellcheck disable=SC2086
        exits 2 pmubench run ${case%|*}
        contains "$stderr" "${case#*|}"
    done
}

@test "--name follows the order in which kernels were typed" {
    exits 0 pmubench run --asm nop store_line --name 'first, second' --size 1M --variant NoInit \
        -r 1 -e page-faults --format json
    holds '[.rows[] | select(.event == "page-faults" and .mode != "kernel") | [.benchmark, .value > 0]]
        == [["first", false], ["second", true]]'
}

@test "a row has the size that the kernel got, once" {
    exits 0 pmubench run --variant Warm -r 1 -e time --size 100B,120B,1500 --format json
    holds '.machine.line_size as $line | [.rows[] | select(.phase == "main") | .params.size]
        == ([100, 120, 1500] | map(. - . % $line) | unique)'
    exits 0 pmubench run --variant Warm -r 1 -e time --size 200 --size 300
    exits 2 pmubench run --size 65,536
    contains "$stderr" 65536
}

@test "figures are said to be per stride" {
    exits 0 pmubench run --variant NoInit -r 1 -e time --size 4K --stride 4 -o saved.json
    contains "$output" '; per 4 B'
    lacks "$output" 'cache line'
    exits 0 pmubench report saved.json --format github
    holds '.[0].unit == "ns/4 B"'
    exits 0 pmubench run --variant StoreInit -r 1 -e time --size 4K --stride 4,8
    contains "$output" '; per stride (init: per line)'
}
