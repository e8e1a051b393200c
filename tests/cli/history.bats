#!/usr/bin/env bats
# pmubench history, on a project whose program touches as many pages as a file of the commit says.
load helpers

setup_file() {
    cat >"$BATS_FILE_TMPDIR/touch.c" <<'END'
#include <stdio.h>
#include <sys/mman.h>
int main(int argc, char **argv)
{
    FILE *file = fopen(argv[argc - 1], "r");
    int count;
    if (!file || fscanf(file, "%d", &count) != 1)
        return 1;
    while (count--)
        *(char *)mmap(0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}
END
    cc -o "$BATS_FILE_TMPDIR/touch" "$BATS_FILE_TMPDIR/touch.c"
}

setup() {
    needs git
    needs_perf_event
    export XDG_CACHE_HOME=$BATS_TEST_TMPDIR/cache GIT_CONFIG_GLOBAL=/dev/null
    export GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@example.org}
    H=$BATS_TEST_TMPDIR/h
    git init -q -b main "$BATS_TEST_TMPDIR/project"
    cd "$BATS_TEST_TMPDIR/project" || return
    printf '[suite]\nbuild = sh build.sh\n' >pmubench.ini
    add_benchmark pages
    : >build.sh
    commit first 1000
    git tag start
}

add_benchmark() {
    printf '[%s]\nstat = -e page-faults -- %s %s\ngate = page-faults:u\nthreshold = 10%%\n' \
        "$1" "$BATS_FILE_TMPDIR/touch" "$1" >>pmubench.ini
}

# commit SUBJECT [PAGES]
commit() {
    [[ -z ${2-} ]] || echo "$2" >pages
    git add .
    git commit -q --allow-empty -m "$1"
}

history() {
    pmubench history -r 12 -o "$H" --format json "$@"
}

saved() {
    find "$H" -name '*.json' | wc -l
}

# The subjects of the first and last suspect of each step.
STEPS='(.commits as $all | [.rows[] | select(.gated) | .steps[] |
    [$all[.first].subject, $all[.last].subject]])'

@test "a step is pinned on its commit or merge, or bracketed where commits do not build" {
    commit second
    git checkout -q -b side
    commit 'on the side' 1500
    git checkout -q main
    git merge -q --no-ff -m merge side
    echo 'echo no such header >&2; exit 1' >build.sh
    commit broken
    : >build.sh
    commit mended 2000
    echo 1 >pages
    local before
    before=$(git status --porcelain && git for-each-ref && cksum .git/index .git/HEAD pages)
    exits 0 history start..HEAD
    holds '[.commits[].subject] == ["first", "second", "merge", "broken", "mended"]'
    holds "$STEPS"' == [["merge", "merge"], ["broken", "mended"]]'
    holds '.base.subject == "mended" and (.gaps[0].reason | contains("no such header"))'
    equals "$(saved)" 5
    equals "$output" "$(pmubench report "$H" --format json)"
    equals "$(cksum .git/index)" "$(grep .git/index <<<"$before")"
    equals "$(git status --porcelain && git for-each-ref && cksum .git/index .git/HEAD pages)" "$before"
}

@test "the base is a commit at which all works, and a young benchmark starts late" {
    add_benchmark young
    echo 1000 >young
    commit 'add young'
    rm young
    commit 'lose young'
    echo 'exit 1' >build.sh
    commit broken
    exits 0 history start HEAD
    holds '.base.subject == "add young"'
    holds '[.gaps[] | [.benchmark, .first, .last]] == [["young", 0, 0], ["young", 2, 2], [null, 3, 3]]'
}

@test "each commit's file is a comparison that fits the schema, built or not" {
    needs_python jsonschema
    echo 'exit 1' >build.sh
    commit broken
    exits 0 history start..
    local file
    for file in "$H"/*; do
        "$PYTHON" -m jsonschema -i "$file" "$PMUBENCH_SRC/docs/comparison.schema.json"
        exits 0 pmubench report "$file"
        lacks "$output" 'each commit'
    done
    equals "$(saved)" 2
}

@test "a benchmark that never runs, or a build that never works, is an error" {
    commit second
    add_benchmark never
    exits 3 history start..
    contains "$stderr" "'never' fails at the base"
    holds '[.rows[].benchmark] | unique == ["pages"]'
    rm -r "$H"
    sed -i 's/^build = .*/build = echo no compiler; false/' pmubench.ini
    exits 3 history start..
    contains "$stderr" 'no compiler'
    equals "$(saved)" 0
}

@test "a range grows at either end against the same base, and nothing is measured twice" {
    commit second
    commit third
    exits 0 history HEAD~..
    echo mine >"$H/notes.txt"
    local before
    before=$(cksum "$H"/*)
    commit fourth 1500
    add_benchmark later
    exits 0 history start..HEAD
    contains "$stderr" 'Measuring 2 of 4 commits'
    contains "$stderr" "begun without the benchmark 'later'"
    holds '.base.subject == "third" and '"$STEPS"' == [["fourth", "fourth"]]'
    equals "$(cksum "$H"/* | grep -cFx "$before")" 3
    exits 0 history start..HEAD~
    lacks "$stderr" Measuring
}

@test "it goes on after Ctrl-C and SIGKILL, and keeps no partial measurement" {
    cat >bench.sh <<END
[ -e slow ] && [ -e $BATS_TEST_TMPDIR/stall ] || exit 0
echo >>$BATS_TEST_TMPDIR/runs
[ \$(wc -l <$BATS_TEST_TMPDIR/runs) -lt 5 ] || { echo \$\$ >$BATS_TEST_TMPDIR/stalled; exec sleep 60; }
END
    printf '[script]\nstat = -e page-faults -- sh bench.sh\n' >pmubench.ini
    commit second
    touch slow
    commit third
    rm slow
    commit fourth
    local signal pid
    touch ../stall
    for signal in INT KILL; do
        rm -f ../stalled ../runs
        env --default-signal=INT pmubench history HEAD~2.. -r 12 -o "$H" >/dev/null 2>"../$signal" 3>&- &
        pid=$!
        eventually test -s ../stalled
        exits 2 history HEAD~2..
        contains "$stderr" 'another pmubench history'
        kill "-$signal" "$pid"
        wait "$pid" || echo "exit $?" >>"../$signal"
        kill "$(<../stalled)" 2>/dev/null || true
        equals "$(find "$H" -type f | wc -l)" 2
    done
    contains "$(<../INT)" $'2 of the commits saved in '"$H"$'; the same command goes on from there\nexit 130'
    rm ../stall
    exits 0 history HEAD~2..
    contains "$stderr" 'Measuring 1 of 3 commits'
    holds '.partial == false and .gaps == []'
    equals "$(git status --porcelain)" ''
}

@test "a folder of another suite, machine or branch is refused before anything is measured" {
    commit second
    exits 0 history start..
    commit third
    sed -i 's/-e page-faults/-e page-faults,time/' pmubench.ini
    exits 2 history start..
    contains "$stderr" 'now another command'
    git checkout -q pmubench.ini
    sed -i 's/sh build/bash build/' pmubench.ini
    exits 2 history start..
    contains "$stderr" 'another build command'
    git checkout -q -f -b rebased start
    commit 'second, reworded'
    exits 2 history start..
    contains "$stderr" 'not on one line of first parents'
    git checkout -q main
    sed -i 's/"cpu_id": *"[^"]*"/"cpu_id": "Other-1"/' "$H"/*
    exits 2 history start..
    contains "$stderr" 'another machine'
    equals "$(saved)" 2
}

@test "a bad range or folder gets its cause, and too long a range is refused at once" {
    commit second
    exits 2 history HEAD..start
    contains "$stderr" 'older one first: start..HEAD'
    exits 2 history start
    exits 2 history strat..HEAD
    contains "$stderr" strat
    exits 2 pmubench history start..
    contains "$stderr" '-o FOLDER'
    exits 2 pmubench history start.. -o pages
    contains "$stderr" "cannot use 'pages' as a folder"
    awk 'BEGIN { for (i = 0; i < 10000; i++)
        print "commit refs/heads/long\ncommitter t <t> 0 +0000\ndata 0" (i ? "" : "\nfrom start^0") }' |
        git fast-import --quiet
    exits 2 history start..long
    contains "$stderr" 'limit of 10000'
    [[ ! -e $H && ! -e $XDG_CACHE_HOME ]]
}

@test "a folder of other compiler flags is refused" {
    CFLAGS='-O2 -g' exits 0 history start..
    commit second
    CFLAGS=-O0 exits 2 history start..
    contains "$stderr" 'CFLAGS=-O2 -g'
    equals "$(saved)" 1
    CFLAGS=' -O2  -g' PATH=$PATH:/nowhere exits 0 history start..
}

@test "a commit that failed is tried once more" {
    echo "test -e '$BATS_TEST_TMPDIR/room'" >build.sh
    commit unlucky 1500
    echo false >build.sh
    commit broken
    : >build.sh
    commit mended
    exits 0 history start..
    holds '[.gaps[] | [.first, .last]] == [[1, 2]]'
    touch ../room
    exits 0 history start..
    contains "$stderr" 'Measuring 2 of 4 commits'
    holds '[.gaps[] | [.first, .last]] == [[2, 2]] and '"$STEPS"' == [["unlucky", "unlucky"]]'
    exits 0 history start..
    lacks "$stderr" Measuring
}
