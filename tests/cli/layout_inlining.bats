#!/usr/bin/env bats
# Inlining is not a regression. Page faults give exact costs.
load helpers
load layout

INLINING=$SOURCES/inlining.c

# compare COMPILER OLD-FLAGS NEW-FLAGS [SOURCE...]
# shellcheck disable=SC2086 # each is several words
compare() {
    local files=("${@:4}")
    needs_toolchain $1
    $1 -O2 $2 "${files[@]:-$INLINING}" -o old
    $1 -O2 $3 "${files[@]:-$INLINING}" -o new
    sample old new
}

sample() {
    needs_perf_event
    exits 0 pmubench layout "$@" -e page-faults:u -r 3 --format json --
}

# blames [TEXT]: the one conclusion about the program's own functions starts so, or there is none.
blames() {
    local said
    said=$(jq -r '.findings[] | select(.code | startswith("cost-in")).message | select(contains(".so") | not)' <<<"$output")
    [[ $said == "${1-}"* && $said != *$'\n'* && (${1-} || ! $said) ]] || fail "the conclusions were: $said"
}

# The judged costs in hundreds, old and new, of those that have any.
judged() {
    holds '[.functions[] | select(.library == null) | (.judged // .) as $it |
        {(.demangled // .name | sub("\\(.*"; "")): [$it.old.cost, $it.cost | (. // 0) / 100 | floor]}] |
        add | with_entries(select(.value != [0, 0])) == '"$1"
}

@test "inlined and outlined code stays with its function, through a chain" {
    for compiler in gcc 'gcc -flto' 'g++ -xc++' 'clang -flto=thin -fuse-ld=lld'; do
        compare "$compiler -g" '' '-DHELPER=IN -DLEAF=IN'
        judged '{caller: [1, 1], helper: [2, 2], leaf: [3, 3]}'
        blames
    done
    holds '.functions[] | select(.name == "caller") | .cost >= 600 and .change.cost > 490 and .judged.as == "without-inlined"'
    sample new old
    judged '{caller: [1, 1], helper: [2, 2], leaf: [3, 3]}'
}

@test "a function that is inlined in one place and called in another" {
    compare 'gcc -g -DPOINTER' '' -DHELPER=IN
    judged '{caller: [1, 1], helper: [4, 4], leaf: [6, 6]}'
    compare 'gcc -DPOINTER' '' -DHELPER=IN
    judged '{helper: [5, 5], leaf: [6, 6]}'
    blames
}

@test "one function is inlined as another is outlined" {
    compare 'gcc -g' -DLEAF=IN -DHELPER=IN
    judged '{caller: [1, 1], helper: [2, 2], leaf: [3, 3]}'
    compare 'gcc -DCALLER_PAGES=0' -DLEAF=IN -DHELPER=IN
    judged '{helper: [5, 5]}'
}

@test "a regression is still found in an inlined function, or in its caller" {
    compare 'gcc -g' '' '-DHELPER=IN -DHELPER_PAGES=500'
    blames "The increase is in helper, counting its inlined copies"
    sample new old
    blames "The decrease is in helper, counting"
    compare 'gcc -g' '' '-DHELPER=IN -DCALLER_PAGES=400'
    blames "The increase is in caller, whose code changed, not counting"
}

@test "without DWARF, a function is judged with its caller" {
    compare gcc '' '-DHELPER=IN -DLEAF=IN'
    judged '{caller: [6, 6]}'
    blames
    contains "$stderr" "build it with -g"
    compare gcc '' '-DHELPER=IN -DHELPER_PAGES=500'
    blames "The increase is in the group of caller and helper"
    holds '.functions as $all | .functions[] | select(.name == "helper") | $all[.judged.leader].name == "caller"'
    compare gcc '' '-DHELPER=IN -DLEAF_PAGES=600'
    blames "The increase is in leaf, whose code changed."
}

@test "a group's total hides no increase beyond what can have moved" {
    # The caller's speedup cancels the slowdown of the helper, which keeps a copy of its own.
    compare 'gcc -DPOINTER' -DCALLER_PAGES=900 '-DHELPER=IN -DHELPER_PAGES=600'
    blames
    holds '[.findings[] | select(.code == "excess-in-group").message] |
        length == 1 and (.[0] | startswith("Within its group, helper gained"))'
    holds '.functions[] | select(.name == "helper") | .judged.excess.cost - 200 | fabs < 5'
    compare gcc '' '-DHELPER=IN -DLEAF=IN'
    holds 'all(.findings[]; .code != "excess-in-group")'
    sample new old
    holds 'all(.findings[]; .code != "excess-in-group")'
    compare 'gcc -DCALLER_PAGES=0' -DLEAF=IN -DHELPER=IN
    holds 'all(.findings[]; .code != "excess-in-group")'
}

@test "DWARF on one side is as none" {
    compare gcc '' '-g -DHELPER=IN'
    judged '{caller: [3, 3], leaf: [3, 3]}'
    contains "$stderr" "records for old,"
    lacks "$stderr" "records for new,"
    sample new old
    judged '{caller: [3, 3], leaf: [3, 3]}'
}

@test "inline records that name no symbol blame nothing" {
    compare 'clang++ -xc++ -gline-tables-only' '' -DHELPER=IN
    blames
}

@test "static functions of one name keep their own costs" {
    for part in one two; do
        mkdir $part
        sed "s/int main/int $part/; s/HELPER_PAGES 200/HELPER_PAGES ${part^^}/" "$INLINING" >$part/util.c
    done
    echo 'int one(void), two(void); int main(void) { return one() + two(); }' >main.c
    for compiler in gcc 'gcc -flto'; do
        compare "$compiler -g -DONE=200" -DTWO=400 '-DTWO=900 -DHELPER=IN' main.c {one,two}/util.c
        holds '[.functions[] | select(.name == "helper") | [.source[-10:], (.judged | .old.cost, .cost | . / 100 | floor)]] |
            sort == [["one/util.c", 2, 2], ["two/util.c", 4, 9]]'
    done
}

@test "a function that was passed by pointer, and inlined where it was called" {
    sed 's/caller(volatile char \*at)/caller(volatile char *at, volatile char *(*step)(volatile char *))/
        s/return helper(at)/return step(at)/; s/\*)area)/*)area, helper)/' "$INLINING" >inlining.c
    needs gcc
    gcc -O2 -g -fno-ipa-cp inlining.c -o old
    gcc -O2 -g -DHELPER=IN "$INLINING" -o new
    sample old new
    holds '.functions[] | select(.name == "caller") | .change.cost > 190'
    judged '{caller: [1, 1], helper: [2, 2], leaf: [3, 3]}'
    objcopy --strip-debug old
    sample old new
    blames
}

@test "the costs and the findings come first, and a stored layout keeps its groups" {
    compare gcc '' '-DHELPER=IN -DHELPER_PAGES=500'
    echo "$output" >layout.json
    for format in table markdown html; do
        exits 0 pmubench report layout.json --format $format
        [[ $output == *"Largest changes in cost"*"caller + helper"*Findings*Sections*Functions*"Hot code"* ]]
    done
    exits 0 pmubench report layout.json --format csv
    grep -q "^helper,.*,group,caller," <<<"$output"
    exits 0 pmubench layout old -e page-faults:u -r 1 --
    [[ $output == *"Costliest functions"*Sections* ]]
    needs_python jsonschema
    "$PYTHON" -m jsonschema -i layout.json "$PMUBENCH_SRC/docs/layout.schema.json"
}
