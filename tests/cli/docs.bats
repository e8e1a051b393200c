#!/usr/bin/env bats
# Runs the commands in the docs' console blocks: those of a page in one shell, in a folder of its own.
load helpers

# A command starts with "$ ", and goes on past a backslash or in lines that start with "> ".
script_of() {
    awk 'function finish() { if (open) print "} 2>.stderr || judge $? " judged; open = 0 }
         /^```/ { finish(); inside = $0 == "```console"; next }
         !inside { next }
         continued { print; continued = /\\$/; next }
         open && sub(/^> /, "") { print; next }
         { finish() }
         sub(/^\$ /, "") {
             judged = FNR " " (/pmubench (ab|compare|doctor)/ ? 1 : 0)
             print "{ " $0
             open = 1
             continued = /\\$/
         }' "$1"
}

# judge STATUS LINE IS_GATE: ends the page, unless a noisy machine can fairly give that answer. That
# is a gate's failure, or no verdict for the scatter of the samples alone.
judge() {
    local scatter='no verdict on .*: (the interval spans the threshold|most samples show no regression)'
    if (($3)); then
        (($1 == 1)) && return
        (($1 == 3)) && grep -qE "$scatter" .stderr &&
            ! grep 'error:' .stderr | grep -qvE "$scatter" && return
    fi
    cat .stderr >&2
    echo "$0:$2: exit $1" >&2
    exit 1
}

# run_page FILE
run_page() (
    cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")" || exit
    ln -s "$PMUBENCH_SRC"/{events,examples,kernels,results,scripts,tests} .
    bash -c "$(declare -f judge && script_of "$1")" "$1" >/dev/null
)

@test "a page's failing command is caught" {
    printf '```console\n$ pmubench \\\n --version\nits output\n$ pmubench run --no-such\n```\n' >page.md
    exits 1 run_page "$PWD/page.md"
    contains "$stderr" 'page.md:5: exit 2'
}

@test "a page's gate may lack a verdict for noise, and for nothing else" {
    local noise='pmubench: error: no verdict on time (a): the interval spans the threshold'
    page() {
        printf '```console\n$ %s\n$ pmubench ab --cmd true true -r 2\n```\n' "$1" >page.md
    }
    page "pmubench() { echo '$noise' >&2; return 3; }"
    exits 0 run_page "$PWD/page.md"
    page "pmubench() { printf '%s\\n' '$noise' 'pmubench: error: a crash' >&2; return 3; }"
    exits 1 run_page "$PWD/page.md"
    page :
    exits 1 run_page "$PWD/page.md"
    contains "$stderr" 'an interval needs 8 pairs'
    contains "$stderr" 'page.md:3: exit 3'
}

@test "the commands in the README and the manual work" {
    needs gnuplot
    needs_perf_event
    local page failed=()
    for page in "$PMUBENCH_SRC"/{.,docs}/*.md; do
        run_page "$page" || failed+=("${page##*/}")
    done
    equals "${failed[*]}" ''
}

@test "the links in the README and the manual lead to files" {
    local page link broken=()
    for page in "$PMUBENCH_SRC"/{.,docs,tests}/*.md; do
        while read -r link; do
            [[ -e ${page%/*}/$link ]] || broken+=("${page##*/}: $link")
        done < <(sed '/^```/,/^```/d' "$page" | grep -oP '\]\(\K(?!https?:)[^)#]+')
    done
    equals "${broken[*]}" ''
}
