#!/usr/bin/env bats
# Every subcommand of an installed pmubench, for `make installcheck`. It needs no build folder.
load ../cli/helpers

SMALL=(--size 64K -r 7 -e page-faults)

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    pmubench run "${SMALL[@]}" -o result.json
    printf '#include <pmubench/kernel.h>\nvoid kernel(%s) { *(volatile char *)begin = 1; }\n' \
        'char *begin, char *end, size_t stride, const struct pmb_args *more' >mine.c
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "run, with the default set and with a user's kernel" {
    exits 0 pmubench run --size 64K -r 1
    contains "$output" page-faults
    exits 0 pmubench run mine.c "${SMALL[@]}" --format json
    holds '.rows[0].benchmark == "mine"'
}

@test "run --simulate" {
    needs_simulator
    exits 0 pmubench run mine.c "${SMALL[@]}" --variant StoreInit -e sim.stores:u --format json
    holds '.rows[] | select(.event == "sim.stores" and .phase == "main") | .value * .divisor == 1'
}

@test "fetch-guest" {
    mkdir -p no-apt
    ln -sf "$(type -P bash)" "$(type -P uname)" no-apt/
    exits 3 env PATH="$PWD/no-apt" "$PMUBENCH" fetch-guest
    contains "$stderr" 'needs apt'
}

@test "stat" {
    exits 0 pmubench stat -e page-faults --format json -- true
    holds '[.rows[] | select(.event == "page-faults").value] | add > 0'
}

@test "ab" {
    exits 0 pmubench ab load_line load_line --name old,new "${SMALL[@]}" --gate page-faults \
        --format json
    holds '.format == "pmubench-comparison"'
}

@test "compare" {
    exits 0 pmubench compare result.json result.json --format json
    holds '.rows[].verdict != "regressed"'
}

@test "report" {
    exits 0 pmubench report result.json --format html
    contains "$output" page-faults
}

@test "plot" {
    needs gnuplot
    exits 0 pmubench plot result.json -o plot.svg
    grep -q '</svg>' plot.svg
}

@test "layout" {
    exits 0 pmubench layout "$PMUBENCH" --format json
    holds '.sections | length > 0'
}

@test "list" {
    exits 0 pmubench list kernels
    contains "$output" store_line
    exits 0 pmubench list sets
    contains "$output" stores
    exits 0 pmubench list events
    contains "$output" page-faults
}

@test "encode" {
    exits 0 pmubench encode page-faults --format json
    holds '.[0].config == "0x2"'
}

@test "doctor" {
    run --separate-stderr pmubench doctor
    ((status <= 1)) # 1 is a fault of the machine's counters
    contains "$output" permissions
}

@test "suite, bisect and history" {
    load ../cli/suite
    setup
    program
    commit good
    pages 1000
    commit bad
    exits 0 pmubench suite -r 2 --format json
    holds '.revision.subject == "bad"'
    against 1 HEAD~
    run --separate-stderr pmubench bisect HEAD~ HEAD --format json
    holds ".first_bad == \"$(git rev-parse HEAD)\""
    exits 0 pmubench history HEAD~..HEAD -r 24 -o ../history
    exits 0 pmubench report ../history
    contains "$output" bad
}

@test "run-on-hosts" {
    needs parallel
    exits 0 "${PMUBENCH%/*}/run-on-hosts" : gathered run "${SMALL[@]}"
    holds '.rows | length > 0' gathered/local.json
}

@test "the man page, the completion and the manual" {
    grep -q 'PMUBENCH RUN' "$PMUBENCH_SHARE/man/man1/pmubench.1"
    grep -q '^complete ' "$PMUBENCH_SHARE/bash-completion/completions/pmubench"
    local page link
    for page in "$PMUBENCH_SHARE"/doc/pmubench/{README.md,CHANGELOG.md,docs/*.md}; do
        [[ -s $page ]]
        while read -r link; do
            [[ -e ${page%/*}/$link ]] || fail "$page links to $link, which is not installed"
        done < <(grep -oP '\]\(\K[^):#]+(?=[#)])' "$page")
    done
}
