#!/usr/bin/env bats
# report and plot on the folder of a history. made_up_history.py says what is in it.
load helpers
load reports

setup_file() {
    "$PYTHON" "$PMUBENCH_SRC/tests/cli/made_up_history.py" "$BATS_FILE_TMPDIR/h"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$BATS_FILE_TMPDIR/h" .
}

# file_of INDEX
file_of() {
    echo "h/$(printf %s "$1" | sha1sum | cut -c 1-16).json"
}

# rewrite INDEX FILTER
rewrite() {
    jq "$2" "$(file_of "$1")" >rewritten
    mv rewritten "$(file_of "$1")"
}

STEPS='[.rows[] | .benchmark as $name | .steps[] | [$name, .kind, .first, .last]]'

@test "a history's steps are found through the machine's drift" {
    exits 0 pmubench report h --format json
    holds "$STEPS"'[:4] == [["parse", "step", 10, 10], ["parse", "step", 40, 40],
        ["parse", "spike", 50, 50], ["crc", "step", 19, 21]]'
    holds "$STEPS"'[4:] | length == 1 and .[0][1] == "creep" and .[0][2] >= 30 and .[0][3] <= 56'
    holds '.rows[0].steps[1] | .low / .before < 1.02 and 1.02 < .high / .before'
    holds '[.gaps[] | [.benchmark, .first, .last]] == [["crc", 0, 4], [null, 19, 20]]'
    holds '.rows[0].values[19] == null and .rows[1].values[0] == 64'
}

@test "the table starts with the steps, and says what is missing" {
    exits 0 pmubench report h
    equals "${lines[0]}" 'Steps: 60 commits from b6589fc6ab to 5a5b0f9b7d, each commit measured against 5a5b0f9b7d'
    [[ ${lines[3]} =~ ^b1d5781111\ +parse\ +time\ +\+(29.9|30.0)%.*step,\ worse\ +Check\ every ]]
    [[ ${lines[4]} =~ ^9e6a55b6b4\.\.472b07b9fc\ +crc.*step,\ better\ +\(one\ of\ 3\ commits\)$ ]]
    has_line "b3f0c7f6bb to 91032ad7bb (2) the build crc.c:3:1: error: expected ';'"
    lacks "$output" page-faults
    fits 120
}

@test "files in any order, a folder with other files, and the history's JSON all give one report" {
    local files
    mapfile -t files < <(printf '%s\n' h/* | sort -r)
    exits 0 pmubench report "${files[@]}"
    local expected=$output
    echo 'not JSON' | tee h/notes.json h/README >"$(file_of 3).aBcDeF"
    exits 0 pmubench report h/
    equals "$output" "$expected"
    pmubench report h -o h/all.json
    exits 0 pmubench report h/all.json
    equals "$output" "$expected"
    exits 2 pmubench report h -o "$(file_of 3)"
    contains "$stderr" 'which is an input'
    exits 0 pmubench report "$(file_of 10)" --format json
    holds '.format == "pmubench-comparison"'
}

@test "filters and a threshold narrow a history" {
    exits 0 pmubench report h --benchmark parse
    lacks "$output" './crc'
    contains "$output" 'the build'
    exits 0 pmubench report h -e 'page*'
    contains "${lines[0]}" 'No steps:'
    has_line 'parse page-faults (per run) 64 64 none seen exact'
    exits 0 pmubench report h --threshold 10% --format json
    holds "$STEPS"' == [["parse", "step", 10, 10]]'
    exits 2 pmubench report "$FIXTURES/result-v1.json" --threshold 10%
}

@test "a row outside the gate is shown for a step of its own, and not for an echo" {
    jq -s 'map(.history.position as $at | .rows[] |= (select(.event == "page-faults") |=
        . + {gated: false} + if $at < -49 then {new: 32, ratio: 0.5, low: 0.5, high: 0.5} else {} end))' \
        h/* >all.json
    exits 0 pmubench report all.json
    [[ $output =~ crc\ +page-faults\ +\+100%\ +exact ]]
    [[ ! $output =~ parse\ +page-faults ]]
}

@test "commits that are not measured yet widen a step's range, and mark the history partial" {
    rm "$(file_of 9)" "$(file_of 10)"
    exits 0 pmubench report h
    contains "${lines[0]}" Partial
    contains "$output" '58 of 60 commits'
    contains "$output" 'fe5dbbcea5..17ba079149  parse'
}

@test "without intervals a history does not claim to have no steps" {
    jq -s '.[].rows[] += {low: null, high: null}' h/* >all.json
    exits 0 pmubench report all.json
    contains "${lines[0]}" 'Too little to show steps'
    lacks "$output" 'none seen'
    exits 0 pmubench report - < <(jq '.[].rows[] += {low: 0.01, high: 2}' all.json)
    contains "${lines[0]}" 'No steps seen, but some could hide'
}

@test "a count that falls to 0, at the base too, is a step" {
    jq -s 'map(.history.position as $at | .rows[] |= (select(.event == "page-faults") +=
        {old: 0, new: (if $at < -30 then 3 else 0 end), ratio: null, low: null, high: null}))' h/* >all.json
    exits 0 pmubench report all.json --benchmark parse -e page-faults --format json
    holds '.rows[0].steps | map([.first, .before, .after]) == [[29, 3, 0]]'
}

@test "a file of another base, suite, machine or line of commits is refused by name" {
    local case
    cp "$(file_of 30)" saved
    for case in '.old_revision.commit = "abc"|its base is' '.history.build = "make -O"|benchmarks differ' \
        '.suite[0].command += " 2"|benchmarks differ' '.machine.cpu = "Other"|another machine' \
        '.history.position = 0|in its place' '.history.position = -20000|limit of 10000' \
        'del(.history)|not a commit of the history'; do
        rewrite 30 "${case%|*}"
        exits 2 pmubench report h
        contains "$stderr" "${case#*|}"
        contains "$stderr" 'h/'
        cp saved "$(file_of 30)"
    done
    rewrite 30 '.machine.host = "there"'
    exits 0 pmubench report h
    contains "$stderr" 'another host'
    rewrite 31 '.notes = [{code: "odd", message: "its script differs"}]'
    exits 0 pmubench report h
    contains "$stderr" 'at 632667547e: its script differs'
    exits 2 pmubench report "$FIXTURES/result-v1.json" h
    exits 2 pmubench report h --format gbench
    contains "$stderr" 'cannot hold a history'
    mkdir empty
    exits 2 pmubench plot empty
    contains "$stderr" 'holds no history'
}

@test "a history's JSON fits its schema, and one that is out of shape is refused" {
    needs_python jsonschema
    pmubench report h -o all.json
    "$PYTHON" -m jsonschema -i all.json "$PMUBENCH_SRC/docs/history.schema.json"
    exits 2 pmubench report - < <(jq '.rows[0].steps[0].last = 60' all.json)
    contains "$stderr" 'rows[0].steps'
    exits 2 pmubench report - < <(jq '.rows[0].lows = []' all.json)
}

@test "a subject stays text in CSV, Markdown, HTML and charts" {
    needs gnuplot
    pmubench report h -o h.csv
    check_python <<'END'
import csv
lines = list(csv.DictReader(open("h.csv")))
assert len(lines) == 4 * 60
assert [line["index"] for line in lines if line["step"] == "step"] == ["10", "40", "21"]
assert lines[40]["subject"].startswith("'=1+1 <script>") and lines[19]["value"] == ""
END
    exits 0 pmubench report h --format markdown
    contains "$output" '\<script\>alert(1)\</script\> \`touch gnuplot\`'
    exits 0 pmubench report h --format html
    lacks "$output" '<script'
    lacks "$output" $'\e'
    equals "$(grep -c '<picture>' <<<"$output")" 2
    exits 0 pmubench plot h
    contains "$output" "step at af3e133428 =1+1 <script>alert(1)</script> \`touch gnuplot\` '\" %s | *x* \\x1b[31m"
    fits 120
    pmubench plot h -o h.svg
    check_python <<'END'
from xml.etree import ElementTree
texts = ["".join(text.itertext()).strip()
         for text in ElementTree.parse("h.svg").iter("{http://www.w3.org/2000/svg}text")]
assert {"parse: time", "+30%", "5a5b0f9"} <= set(texts), texts
assert any("<script>alert(1)</script> `touch gnuplot`" in text for text in texts), texts
END
}

@test "a stored version 1 history still opens, and loses nothing" {
    local stored=$FIXTURES/history-v1.json
    exits 0 pmubench report "$stored"
    contains "$output" 'Spin in adler32'
    exits 0 pmubench report "$stored" --format json
    jq -e --slurpfile stored "$stored" "$BY_VALUE | contains(\$stored[0] | $BY_VALUE)" <<<"$output"
    needs_python jsonschema
    "$PYTHON" -m jsonschema -i "$stored" "$PMUBENCH_SRC/docs/history.schema.json"
}

@test "a stored version 1 folder still opens" {
    exits 0 pmubench report "$FIXTURES/history-v1" --format json
    holds '[.rows[] | select(.gated) | .benchmark as $name | .steps[] | [$name, .last, .after - .before]]
        == [["adler", 3, 40]]'
    holds '.partial and [.gaps[] | [.first, .last]] == [[0, 0]]'
    needs_python jsonschema
    local file
    for file in "$FIXTURES"/history-v1/*; do
        "$PYTHON" -m jsonschema -i "$file" "$PMUBENCH_SRC/docs/comparison.schema.json"
    done
}
