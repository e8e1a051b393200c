#!/usr/bin/env bats
# ab on kernels. Verdicts here rest on exact counts, or on times that differ tenfold.
load helpers

WARM=(--variant Warm --size 16K -e page-faults)
FAULTS=(--variant NoInit --size 64K -e page-faults --gate page-faults)

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$PMUBENCH_SRC"/scripts/benches/{multiply_chain,one_fault,two_faults}.c .
}

judged() {
    exits "$1" pmubench ab --format json "${@:2}"
}

# kernel FILE BODY [MORE]: C, in which `begin` is volatile.
kernel() {
    printf '%s\n' '#include <stdio.h>' "${3-}" "void kernel(volatile char *begin) { $2 }" >"$1"
}

# fault FILTER: holds for the row of user-mode page faults.
fault() {
    holds ".rows[] | select(.event == \"page-faults\" and .mode != \"kernel\") | $1"
}

repository() {
    needs git
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
    git init -q -b main .
    mkdir lab
    kernel lab/k.c 'TOUCH;' '#include "../touch.h"'
    echo '#define TOUCH *begin = 1' >touch.h
    git add .
    git -c user.name=test -c user.email=test@example.invalid commit -qm first
}

@test "a slower kernel regresses, and a faster one improves" {
    local chains=(multiply_chain.c multiply_chain.c "${WARM[@]}" --max-time 60)
    judged 1 "${chains[@]}" --new-cflags=-DSTEPS=2000
    holds '.rows[] | select(.event == "time") | .verdict == "regressed" and .method == "paired"
        and (.new / .old / .ratio - 1 | fabs) < 1e-9
        and .ratio > 2 and .low <= .ratio and .ratio <= .high and .count >= 8
        and (.old_samples | length) == .count and (.new_samples | length) == .count'
    holds '.findings[0].message | test("time rose .*no counter moved with it")'
    holds '.rows[].phase == "main"'
    judged 0 "${chains[@]}" --old-cflags=-DSTEPS=2000 --name slow,fast
    holds '.rows[] | select(.event == "time")
        | [.verdict, .old_benchmark, .benchmark] == ["improved", "slow", "fast"]'
}

@test "an extra fault per page is exact, on a fresh mapping every time" {
    judged 1 one_fault.c two_faults.c "${FAULTS[@]}"
    fault '.method == "exact" and .ratio == 2 and .verdict == "regressed"'
    holds '.rows[] | select(.event == "time") | .gated == false'
}

@test "it stops as soon as the verdict is clear" {
    judged 0 one_fault.c one_fault.c "${FAULTS[@]}" --strict --max-time 600
    fault '.verdict == "unchanged" and .count >= 8 and .count <= 9'
}

@test "-r gives exactly that many rounds, and too few give no verdict" {
    judged 3 store_line load_line "${WARM[@]}" -r 3
    holds '.rows[] | select(.event == "time") | .count == 3 and .reason.code == "few-samples"'
    judged 1 store_line load_line "${WARM[@]}" -r 3 --strict
    judged 0 store_line store_line "${FAULTS[@]}" -r 20
    fault '.count == 20'
}

@test "--max-time ends a comparison that cannot be decided" {
    judged 3 store_line store_line "${WARM[@]}" --max-time 1ms
    holds '.rows[] | select(.event == "time") | .verdict == "inconclusive" and .count == 1'
}

@test "each round is a new process with its code at a new address, aligned alike" {
    local tell='void kernel(volatile char *); void kernel_setup(void) {
        fprintf(stderr, "at %p %d\n", (void *)kernel, getpid()); }'
    kernel a.c 'for (int i = 0; i < 1e5; i++) *begin = 1;' "int getpid(void); $tell"
    judged 0 a.c a.c --variant Warm --size 4K -e page-faults -r 6 --gate page-faults --code-offset 8
    stderr=$(awk '/^at/ && seen[$3]++' <<<"$stderr") # a trial before the rounds sets up only once
    equals "$(awk '/^at/ {print $3}' <<<"$stderr" | sort -u | wc -l)" 6
    (($(awk '/^at/ {print $2}' <<<"$stderr" | sort -u | wc -l) >= 6))
    local offsets
    mapfile -t offsets < <(awk '/^at/ {print substr($2, length($2) - 2)}' <<<"$stderr" | sort -u)
    equals "${#offsets[@]} $((0x${offsets[0]} % 64))" '1 8'
}

@test "--seed repeats the order, which is random" {
    for side in a b; do
        kernel $side.c '(void)begin;' "int getpid(void);
            void kernel_setup(void) { fprintf(stderr, \"side %d $side\\n\", getpid()); }"
    done
    firsts() {
        judged 0 a.c b.c "${FAULTS[@]}" -r 24 "$@"
        order=$(awk '/^side/ && !seen[$2]++ {printf "%s", $3}' <<<"$stderr")
    }
    firsts
    local drawn=$order
    firsts --seed "$(jq .seed <<<"$output")"
    equals "$order" "$drawn"
    firsts --seed 1
    local one=$order
    contains "$one" ab
    contains "$one" ba
    firsts --seed 2
    [[ $order != "$one" ]]
}

@test "cpu-time is split on request, even for a side far quicker than the other" {
    needs_perf_event
    judged 3 multiply_chain.c store_line --variant Warm --size 16K -e cpu-time -r 4
    holds '.rows[] | select(.event == "cpu-time" and .mode == "user") | .ratio < 0.1 and .ratio > 0'
}

@test "a Warm side never sees what the other left in the buffer" {
    kernel a.c 'if (begin[40] == 2) __builtin_trap(); begin[40] = 1;'
    kernel b.c 'if (begin[40] == 1) __builtin_trap(); begin[40] = 2;'
    judged 0 a.c b.c "${WARM[@]}" -r 3 --gate page-faults
}

@test "it says when the sides leave different bytes in the buffer" {
    kernel a.c 'begin[9000] = 1;'
    kernel b.c 'begin[9000] = 2;'
    local options=(--variant Warm --size 16K -e page-faults --gate page-faults -r 3)
    judged 0 a.c b.c "${options[@]}"
    holds 'any(.notes[]; .code == "results-differ")'
    judged 0 a.c a.c "${options[@]}"
    holds 'all(.notes[]; .code != "results-differ")'
}

@test "a kernel that stalls now and then does not pass" {
    local body='*begin = 1; usleep(++calls == 3 ? STALL : 1);'
    kernel a.c "$body" 'int usleep(unsigned); int calls;'
    exits 3 pmubench ab a.c a.c --old-cflags=-DSTALL=1 --new-cflags=-DSTALL=300000 --format json \
        --variant StoreInit --size 4K -e time --threshold 50% -r 8
    holds '.rows[].undecided'
}

@test "kernels with other buffers, set-ups and default variants can be paired" {
    judged 0 copy store_line --size 16K -r 3 -e page-faults --gate page-faults
    holds '.rows[].variant == "Warm"'
    judged 0 chase chase --size 16K -r 3 -e page-faults --gate page-faults
    lacks "$stderr" 'different bytes'
    exits 2 pmubench ab tlb store_line
    contains "$stderr" 'give --stride'
}

@test "every point of a sweep gets its rows" {
    judged 3 store_line load_line --variant NoInit,Warm --size 16K,32K -e page-faults -r 2
    holds '[.rows[] | select(.event == "time") | [.variant, .params.size]] | unique | length == 4'
}

@test "threads get rows of their own" {
    needs_two_cpus
    exits 3 pmubench ab store_line store_line "${WARM[@]}" --threads 2 -r 5 --format json
    holds '[.rows[] | select(.event == "time") | .thread] == [null, 0, 1]'
}

@test "--asm gives a side, in the order typed" {
    judged 3 --asm nop store_line "${FAULTS[@]}" -r 1
    holds '.rows[] | [.old_benchmark, .benchmark] == ["asm", "store_line"]'
    judged 3 store_line --asm nop "${FAULTS[@]}" -r 1
    holds '.rows[] | [.old_benchmark, .benchmark] == ["store_line", "asm"]'
    judged 3 --asm nop --asm 'nop; nop' "${FAULTS[@]}" -r 1
    holds '.rows[] | [.old_benchmark, .benchmark] == ["nop", "nop; nop"]'
}

@test "the title says which side is which" {
    exits 3 pmubench ab one_fault.c two_faults.c "${FAULTS[@]}" -r 1
    contains "$output" 'two_faults (new) against one_fault (old)'
    exits 3 pmubench ab one_fault.c --old-cflags=-O1 --new-cflags=-O2 "${FAULTS[@]}" -r 1
    contains "$output" 'one_fault, -O2 (new) against -O1 (old)'
    pmubench run one_fault.c --variant NoInit --size 64K -e page-faults -o before.json
    cp before.json after.json
    exits 0 pmubench compare before.json after.json --gate page-faults
    contains "$output" 'one_fault, after.json (new) against before.json (old)'
}

@test "no verdict comes with the remedies that suit what was measured" {
    exits 3 pmubench ab store_line store_line --size 2M --variant NoInit -e time -r 2
    contains "$stderr" 'try more pairs (--max-time, -r), a smaller --size, --variant Warm or --simulate'
    exits 3 pmubench ab store_line store_line "${WARM[@]}" -r 2
    contains "$stderr" 'try more pairs (--max-time, -r) or --simulate'
    exits 3 pmubench ab --cmd true true -r 2
    contains "$stderr" 'try more pairs (--max-time, -r), --duet or --simulate'
}

@test "REV:path comes from git, with that revision's headers" {
    repository
    echo '#define TOUCH (void)*begin; *begin = 1' >touch.h
    judged 1 HEAD:lab/k.c lab/k.c "${FAULTS[@]}"
    fault '.ratio == 2 and .benchmark == "k"'
    cd lab
    judged 1 HEAD:k.c k.c "${FAULTS[@]}"
    judged 0 HEAD:./k.c main:lab/k.c "${FAULTS[@]}"
    exits 2 pmubench ab nowhere:k.c k.c
    contains "$stderr" nowhere
    exits 2 pmubench ab HEAD:absent.c k.c
    contains "$stderr" absent.c
}

@test "a side that crashes or hangs is named, with exit 3" {
    kernel bad.c 'begin[-1] = 1;'
    exits 3 pmubench ab store_line bad.c "${WARM[@]}"
    contains "$stderr" 'the new side, bad (Warm, 16 KiB): the kernel overran its buffer'
    kernel bad.c 'for (;;) *begin = 1;'
    exits 3 pmubench ab bad.c store_line "${WARM[@]}" --timeout 0.2
    contains "$stderr" 'the old side, bad'
}

@test "an interrupt saves the finished rounds" {
    kernel a.c '(void)begin;' 'int getpid(void);
        void kernel_setup(void) { fprintf(stderr, "%d\n", getpid()); }'
    pmubench ab a.c a.c "${WARM[@]}" -r 100000 -o saved.json >/dev/null 2>workers 3>&- &
    local pid=$! status=0
    until (($(uniq workers | wc -l) > 8)) || ! kill -0 $pid; do sleep 0.05; done
    kill -TERM $pid
    wait $pid || status=$?
    equals $status 130
    holds '.partial and (.passed | not) and .rows[0].count >= 2' saved.json
}

@test "bad usage is refused before anything is measured" {
    exits 2 pmubench ab store_line
    contains "$stderr" 'two kernels'
    exits 2 pmubench ab old.json new.json
    contains "$stderr" 'pmubench compare'
    exits 2 pmubench ab store_line load_line --gate tim
    contains "$stderr" 'did you mean time'
    exits 2 pmubench ab store_line load_line --seed -1
    exits 2 pmubench ab store_line load_line --max-time soon
    exits 2 pmubench ab store_line load_line --name one
}

@test "its JSON fits the schema" {
    needs_python jsonschema
    exits 3 pmubench ab store load --size 16K -r 2 -o ab.json
    "$PYTHON" -m jsonschema -i ab.json "$PMUBENCH_SRC/docs/comparison.schema.json"
}
