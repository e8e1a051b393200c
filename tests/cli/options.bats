#!/usr/bin/env bats
# What all subcommands' options share.
load helpers

@test "no option that is given twice silently takes the last value" {
    local command option placeholder
    local -A lists=([gate]=1 [variant]=1 [code-offset]=1 [size]=1 [stride]=1 [threads]=1 [pages]=1
        [backing]=1 [param]=1 [asm]=1 [cflags]=1 [old-cflags]=1 [new-cflags]=1 [name]=1 [events]=1
        [set]=1 [metric]=1 [event-table]=1 [benchmark]=1 [phase]=1 [align]=1 [call]=1 [include]=1
        [libs]=1 [old-libs]=1 [new-libs]=1 [init]=1 [pid]=1)
    local tried=0
    for command in run insn stat ab suite bisect history compare report plot layout list encode survey doctor; do
        while IFS='=' read -r option placeholder; do
            [[ -z ${lists[$option]-} && -n $placeholder ]] || continue
            [[ $command/$option != ab/prepare ]] || continue # one for each command
            exits 2 pmubench "$command" "--$option" 1 "--$option=2"
            contains "$stderr" "--$option is given twice, as '1' and '2'; keep one"
            tried=$((tried + 1))
        done < <(pmubench "$command" --help | sed -nE 's/^  (-., )?--([a-z-]+=[A-Z]+).*/\2/p')
    done
    ((tried > 50))
}

@test "an option may be repeated with the same value, in any spelling" {
    exits 0 pmubench run -e page-faults --size 64K -r 2 --ROUNDS=2 -r2 --format json --format json
    equals "$(jq '.rows[0].samples | length' <<<"$output")" 2
    exits 0 pmubench stat -r 1 --name a --name a --format json true
    holds 'all(.rows[]; .benchmark == "a")'
    exits 2 pmubench stat -r 1 --name a --name b true
    contains "$stderr" '--name: it is given twice'
}

@test "lists add up, and so do --cflags" {
    printf '%s\n' '#include <pmubench/kernel.h>' '#if !defined(ONE) || !defined(TWO)' \
        '#error a flag was lost' '#endif' \
        'void kernel(char *begin, char *end, size_t stride, const struct pmb_args *more)' \
        '{ for (; begin < end; begin += stride) *(volatile char *)begin = 1; }' >flags.c
    exits 0 pmubench run flags.c --cflags -DONE --cflags -DTWO -e page-faults -r 1 \
        --size 64K --size 128K --format json
    equals "$(jq -c '[.rows[].params.size] | unique' <<<"$output")" '[65536,131072]'
}

@test "layout checks --input and --seed as stat and ab do" {
    exits 2 pmubench layout --input - /bin/true --
    contains "$stderr" 'can be read only once'
    exits 2 pmubench layout --seed $((1 << 53)) /bin/true --
    contains "$stderr" '--seed'
}
