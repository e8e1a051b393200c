#!/usr/bin/env bats
# pmubench report: its input, its filters and its output file.
load helpers
load reports

FORMATS=(table json csv markdown html gbench bencher github)

@test "run and report agree in every format" {
    for format in "${FORMATS[@]}"; do
        pmubench run --size 256K --stride 64,128 -r 6 -o run.json --format "$format" >live
        pmubench report run.json --format "$format" >stored
        [[ -s live ]]
        cmp live stored
    done
}

@test "compare and report agree in every format" {
    made_up stores
    for format in "${FORMATS[@]}"; do
        pmubench compare stores.json stores.json -o compared.json --format "$format" >live
        pmubench report compared.json --format "$format" >stored
        [[ -s live ]]
        cmp live stored
    done
}

@test "every recorded result can be drawn" {
    for file in "$PMUBENCH_SRC"/results/*.json; do
        exits 0 pmubench report "$file"
        contains "$output" "$(jq -r .machine.cpu "$file")"
        fits 120
    done
}

@test "a result reads the same after jq, an editor or Windows" {
    made_up kernels
    { printf '\xef\xbb\xbf' && jq -S . kernels.json | sed 's/$/\r/; s/"divisor": 1,/"divisor": 1.0,/'; } >saved.json
    for format in "${FORMATS[@]}"; do
        pmubench report kernels.json --format "$format" >clean
        pmubench report - --format "$format" <saved.json | cmp - clean
    done
}

@test "output is the same in a locale with a decimal comma" {
    needs localedef
    localedef -i de_DE -f ISO-8859-1 "$PWD/de_DE" || skip 'no locale sources here'
    equals "$(LOCPATH=$PWD LC_ALL=de_DE locale decimal_point)" ,
    made_up awkward
    for format in "${FORMATS[@]}"; do
        LC_ALL=C pmubench report awkward.json --format "$format" >plain
        LOCPATH=$PWD LC_ALL=de_DE pmubench report awkward.json --format "$format" | cmp - plain
    done
}

@test "a truncated, foreign, newer or missing file is refused with its place and cause" {
    made_up stores
    head -c 500 stores.json >cut.json
    exits 2 pmubench report cut.json
    [[ $stderr =~ cut.json.*1.*500 ]]
    echo '{"benchmarks": []}' >other.json
    exits 2 pmubench report other.json
    contains "$stderr" other.json
    contains "$stderr" pmubench-result
    exits 2 pmubench report - < <(jq '.version = 99' stores.json)
    contains "$stderr" 'standard input'
    contains "$stderr" 99
    exits 2 pmubench report - < <(jq '.rows[3].mode = "both"' stores.json)
    contains "$stderr" 'rows[3]'
    exits 2 pmubench report absent.json
    contains "$stderr" absent.json
    exits 2 pmubench report
    contains "$stderr" 'pmubench run -o'
}

@test "a file with a parameter for every row is refused by the limit" {
    made_up scattered
    exits 2 pmubench report - < <(jq '.rows[] |= (.params.args = {(.event): 1})' scattered.json)
    contains "$stderr" 256
}

@test "filters take lists, any letter case, modes and wildcards" {
    made_up stores
    exits 0 pmubench report stores.json -e 'TIME, l2*:u' -e page_faults:k --variant noinit --format json
    holds '[.rows[] | .variant + " " + .event + " " + .mode] | sort ==
        ["NoInit L2_RQSTS.ALL_RFO user", "NoInit page-faults kernel", "NoInit time all"]'
    exits 0 pmubench report stores.json --phase init --format json
    holds '[.rows[].variant] | unique == ["LoadInit", "StoreInit"]'
    made_up candidates
    exits 0 pmubench report candidates.json --benchmark split,huge -e time --format json
    holds '[.rows[].benchmark] == ["split", "huge"]'
}

@test "a name with a comma can be chosen, and other benchmarks' findings go with their rows" {
    made_up awkward
    jq '.findings = [{code: "x", benchmark: "=1+1", message: "of another"}]' awkward.json >found.json
    exits 0 pmubench report found.json --benchmark "it's \"quoted\", twice" --format json
    holds '(.rows | length) == 2 and (.findings | length) == 0'
}

@test "a filter that matches nothing says what there is" {
    made_up stores
    exits 2 pmubench report stores.json -e time,page-fault
    contains "$stderr" "no row has the event 'page-fault'; did you mean page-faults?"
    exits 2 pmubench report stores.json --variant Warm
    contains "$stderr" 'LoadInit, NoInit, StoreInit'
    exits 2 pmubench report stores.json --variant NoInit --phase init
    contains "$stderr" 'no row passes all of the filters'
}

@test "machines stand side by side" {
    made_up sweep alpha
    made_up sweep betelgeuse
    exits 0 pmubench report alpha.json betelgeuse.json
    has_line event size alpha betelgeuse
    has_line time '(ns)' 4 KiB 1.30 ±6% 2.60 ±6%
    contains "$output" 'betelgeuse: Made-up CPU of betelgeuse'

    pmubench report alpha.json betelgeuse.json --format json >both.json
    pmubench report both.json | cmp - <(echo "$output")
}

@test "runs on one machine are told apart by file, unless they are parts of one experiment" {
    made_up pages
    cp pages.json again.json
    exits 0 pmubench report pages.json again.json
    has_line pages again
    jq '.rows |= map(select(.params.pages))' pages.json >huge.json
    jq '.rows |= map(select(.params.pages | not))' pages.json >small.json
    exits 0 pmubench report small.json huge.json
    has_line thp 3.1e-5 0 3.1e-5 0 3.1e-5 0 3.1e-5 0 0 0
}

@test "a comparison is drawn alone" {
    made_up stores
    made_up changes
    exits 2 pmubench report stores.json changes.json
    contains "$stderr" 'give it alone'
    exits 2 pmubench report changes.json stores.json
    contains "$stderr" 'stores.json: a result cannot be drawn with the comparison in changes.json'
}

@test "several comparisons each get their name, in the formats for people" {
    made_up changes
    cp changes.json other.json
    exits 0 pmubench report changes.json other.json --format markdown
    contains "$output" '| changes '
    contains "$output" 'other: Failed'
    exits 2 pmubench report changes.json other.json --format csv
    contains "$stderr" 'holds one comparison'
    exits 2 pmubench plot changes.json other.json
    contains "$stderr" 'holds one comparison'
}

@test "-o takes its format from the name, and never replaces an input" {
    made_up stores
    exits 0 pmubench report stores.json -o out.CSV
    equals "$output" ''
    pmubench report stores.json --format csv | cmp - out.CSV
    exits 0 pmubench report stores.json -o out.json --format github
    holds 'type == "array"' out.json
    exits 2 pmubench report stores.json -o out.png
    contains "$stderr" 'pmubench plot'
    cp stores.json before
    exits 2 pmubench report stores.json -e time -o ./stores.json
    cmp stores.json before
}
