#!/usr/bin/env bats
# bisect, on repositories whose kernel takes a known number of page faults.
load helpers

setup() {
    needs git
    needs_perf_event
    export XDG_CACHE_HOME=$BATS_TEST_TMPDIR/cache GIT_CONFIG_GLOBAL=/dev/null
    export GIT_{AUTHOR,COMMITTER}_NAME=Test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.org
    git init -q -b main "$BATS_TEST_TMPDIR/project"
    cd "$BATS_TEST_TMPDIR/project" || return
    cat >pmubench.ini <<'END'
[suite]
build = sh build.sh
[touch]
run = touch.c --variant NoInit --size 1M
gate = page-faults
END
    cat >touch.c <<'END'
#include "a.h"
#include "b.h"
void kernel(char *begin, char *end, unsigned long stride)
{
    long page = (end - begin) / 256;
    for (int i = 0; i < 100 + A + B + 50 * (A == 1 && B == -1); i++)
        ((volatile char *)begin)[i * page] = 1;
}
END
    echo : >build.sh
    define A 0
    define B 0
    commit good
}

define() {
    echo "#define $1 ($2)" >"${1,}.h"
}

# commit TAG...: one for each tag
commit() {
    local tag
    for tag; do
        git add -A
        git commit -q --allow-empty -m "${SUBJECT:-$tag}"
        git tag "$tag"
    done
}

names() {
    holds ".first_bad == \"$(git rev-parse "$1")\""
}

# steps_are 'KIND:SUBJECT,SUBJECT ...'
steps_are() {
    equals "$(jq -r '[.steps[] | .kind + ":" + ([.commits[].subject] | join(","))] | sort | join(" ")' \
        <<<"$output")" "$1"
}

state() {
    find . -type f -print0 | sort -z | xargs -0 cksum
}

@test "it names the commit, leaves the repository alone, and report redraws it" {
    commit c1
    define A 2
    SUBJECT='<script>x</script> | *slow* [a](b)' commit c2
    commit c3 bad
    define A 99
    local before
    before=$(state)
    exits 0 pmubench bisect good bad -o ../saved.json
    equals "$(state)" "$before"
    contains "$output" 'First bad commit'
    contains "$stderr" '+2.00% (exact), confirmed'
    local table=$output
    exits 0 pmubench report ../saved.json
    equals "$output" "$table"
    exits 0 pmubench report ../saved.json --format json
    names c2
    holds '.steps[0].share == 1 and .regressed[0].event == "page-faults"'

    exits 0 pmubench report ../saved.json --format html
    contains "$output" '&lt;script&gt;x'
    lacks "$output" '<script>x'
    exits 0 pmubench report ../saved.json --format markdown
    contains "$output" 'slow'
    lacks "$output" ' *slow* '
    lacks "$output" '[a](b)'
    exits 2 pmubench report ../saved.json --format csv
    exits 2 pmubench plot ../saved.json
    contains "$stderr" 'a bisection has no chart'
    needs_python jsonschema
    "$PYTHON" -m jsonschema -i ../saved.json "$PMUBENCH_SRC/docs/bisection.schema.json"
}

@test "commits that do not build or that crash are skipped, and may leave a range" {
    commit c1
    echo 'echo no such header; false' >build.sh
    commit c2
    echo : >build.sh
    define A '*(volatile int *)0'
    commit c3
    define A 5
    commit c4 bad
    exits 1 pmubench bisect good..bad --format json
    holds '.first_bad == null and ([.skipped[].subject] | sort) == ["c2", "c3"]'
    steps_are skipped:c2,c3,c4
    contains "$stderr" 'no such header'
    exits 3 pmubench bisect c2 bad
    contains "$stderr" 'does not build'
}

@test "a branch that forked before the good commit is searched from its fork" {
    define B -20
    commit faster
    git switch -q -c side good
    commit s1
    define A 5
    commit s2 s3
    git switch -q main
    git merge -q --no-edit side
    exits 0 pmubench bisect faster HEAD --format json
    names s2
    exits 1 pmubench bisect faster s1
    contains "$output" 'lacks an improvement'
}

@test "a merge of two harmless branches is itself the culprit" {
    define B -1
    commit ours
    git switch -q -c side good
    define A 1
    commit theirs
    git switch -q main
    git merge -q -m merged side
    exits 0 pmubench bisect good HEAD --format json
    names HEAD
    steps_are merge:merged
}

@test "several steps get their shares, and a slow rise its range" {
    local i
    for i in 1 2 3 4; do
        define A $((5 * i))
        commit "c$i"
    done
    commit bad
    exits 1 pmubench bisect good c2 --format json
    steps_are 'commit:c1 commit:c2'
    holds '.first_bad == null and all(.steps[]; .share > 0.45 and .share < 0.55)'
    exits 1 pmubench bisect good bad --threshold 10% --format json
    steps_are spread:c1,c2,c3,c4
}

@test "ends that cannot be bisected get the reason" {
    commit same
    define A -5
    commit better
    exits 3 pmubench bisect good same --format json
    holds '.first_bad == null and .failures[0].code == "no-regression"'
    exits 3 pmubench bisect good better
    contains "$stderr" 'is better than'
    exits 2 pmubench bisect better good
    contains "$stderr" 'pmubench bisect good better'
    exits 2 pmubench bisect better HEAD
    contains "$stderr" 'the same commit'
    exits 2 pmubench bisect good
    exits 2 pmubench bisect good ''
    exits 2 pmubench bisect good no-such-tag
    contains "$stderr" no-such-tag
}

@test "a stored version 1 file still opens" {
    exits 0 pmubench report "$FIXTURES/bisection-v1.json"
    contains "$output" 'First bad commit'
    contains "$output" 'Skipped'
    local stored=$FIXTURES/bisection-v1.json
    exits 0 pmubench report "$stored" --format json
    jq -e --slurpfile stored "$stored" "$BY_VALUE | contains(\$stored[0] | $BY_VALUE)" <<<"$output"
}

@test "Ctrl-C gives the range so far" {
    echo "touch '$BATS_TEST_TMPDIR/building'; sleep 60" >build.sh
    commit c1
    echo : >build.sh
    define A 5
    commit c2 c3 bad
    pmubench bisect good bad --format json >../out.json 3>&- &
    local pid=$! status=0
    eventually test -e "$BATS_TEST_TMPDIR/building"
    kill -TERM "$pid"
    wait "$pid" || status=$?
    equals "$status" 130
    output=$(<../out.json)
    holds '.partial and .first_bad == null and .skipped == []'
    steps_are interrupted:c1,c2
}

@test "one failure of a commit that has run before does not cost the answer" {
    printf '[suite]\nbuild = sh build.sh\n[forks]\nstat = -- sh run.sh\ngate = page-faults\n' >pmubench.ini
    : >run.sh
    commit c0
    # c1 is built after c2 has run, and so arms a failure for the pairs that confirm c2.
    echo "touch '$BATS_TEST_TMPDIR/armed'" >build.sh
    commit c1
    echo : >build.sh
    echo "cd '$BATS_TEST_TMPDIR'; ! mv armed fired" >run.sh
    commit c2 c3 bad
    exits 0 pmubench bisect c0 bad --format json
    names c2
    [[ -e ../fired ]]
}

@test "a step that is partly undone has all of the regression, and no more" {
    define A 20
    commit c1
    define A 10
    commit c2 bad
    exits 0 pmubench bisect good bad --format json
    steps_are 'commit:c1 undone:c2'
    holds '.steps[0].share == 1 and .steps[1].share > -0.5 and .steps[1].share < -0.45'
}

@test "bisect and history both find steps of 0.3% in simulated instructions" {
    needs valgrind
    cat >spin.c <<'END'
int main(void)
{
    for (volatile int i = 0; i < 1000000 + 3000 * N; i++)
        ;
}
END
    # Valgrind starts a static program far sooner.
    cc -static -DN=0 -o ../spin spin.c || skip 'cannot link statically'
    printf '[suite]\nbuild = sh build.sh\n[spin]\nstat = --simulate -e sim.instructions -- ./spin\n' >pmubench.ini
    local i
    for i in 0 1 2; do
        echo "cc -O1 -static -DN=$i -o spin spin.c" >build.sh
        commit "c$i"
    done
    exits 1 pmubench bisect c0 c2 --format json
    steps_are 'commit:c1 commit:c2'
    exits 0 pmubench history c0..c2 -o ../history --format json
    holds '[.rows[] | select(.gated) | .steps[] | [.first, .last]] == [[1, 1], [2, 2]]'
}
