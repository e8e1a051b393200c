#!/usr/bin/env bats
# pmubench layout with one binary, and its handling of bad files and options.
load helpers
load layout

@test "an object file's text is listed by section" {
    needs gcc
    gcc -O2 -ffunction-sections -c "$SOURCES/sections.c" -o app.o
    exits 0 pmubench layout app.o --format json
    holds '.binaries[0].kind == "object"'
    holds '[.functions[] | {(.name): .section}] | add == {often: ".text.hot", seldom: ".text.unlikely",
        split: ".text.split", last: ".text.exit", main: ".text.startup"}'
    holds '([.sections[].size] | add) == .binaries[0].size'
    holds '.functions[] | .source == "sections.c" and (has("status") | not)'
}

@test "sizes agree with nm, and a cold part is folded into its function" {
    needs gcc nm
    gcc -O2 -freorder-blocks-and-partition "$SOURCES/sections.c" -o app
    nm app | grep -q split.cold || skip "this gcc did not split the function"
    size_of() { echo $((0x$(nm -S app | awk -v name="$1" '$4 == name { print $2 }'))); }
    exits 0 pmubench layout app --format json
    holds ".functions[] | select(.name == \"split\") | .cold_size == $(size_of split.cold) and
        .size == $(size_of split) + .cold_size and [.parts[].symbol] == [\"split\", \"split.cold\"]"
    contains "$stderr" keep-text-section-prefix
}

@test "lld keeps the sections apart when asked" {
    needs_toolchain gcc -fuse-ld=lld
    gcc -O2 -fuse-ld=lld -Wl,-z,keep-text-section-prefix "$SOURCES/sections.c" -o app
    exits 0 pmubench layout app
    contains "$output" .text.hot
    [[ $output =~ \.text\.unlikely\ +(seldom|split) ]]
    lacks "$stderr" keep-text-section-prefix
}

@test "a static program, and a stripped one, get what can be said" {
    needs strip
    needs_toolchain gcc -static
    gcc -O2 -static "$SOURCES/sections.c" -o app
    exits 0 pmubench layout app --format json
    holds '.binaries[0].kind == "non-pie" and any(.functions[]; .name == "often")'
    holds 'any(.functions[]; .alias_of)'
    cp app whole
    strip app
    exits 0 pmubench layout app whole --format json
    holds '[.functions[].status] | unique == ["ambiguous"]'
    exits 0 pmubench layout app --format json
    holds '.functions == [] and .binaries[0].stripped and any(.sections[]; .name == ".text" and .size > 0)'
    contains "$stderr" "is stripped"
    exits 0 pmubench layout app app
}

@test "a stripped program's separate debug file is used" {
    needs gcc objcopy
    gcc -O2 -g -gz -Wl,--build-id "$SOURCES/sections.c" -o app
    objcopy --only-keep-debug app app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug app
    exits 0 pmubench layout app --format json
    holds '.functions[] | select(.name == "often") | .source | endswith("/layout/sections.c")'
    exits 0 pmubench layout app.debug
    contains "$stderr" "holds no machine code"
}

@test "a program without section headers has its segments listed" {
    needs gcc llvm-objcopy
    gcc -O2 "$SOURCES/sections.c" -o app
    llvm-objcopy --strip-sections app
    exits 0 pmubench layout app --format json
    holds '.sections[] | .name == "[segment]" and .size > 0'
}

@test "a file cut short anywhere is called truncated" {
    needs gcc
    gcc -O2 "$SOURCES/sections.c" -o app
    for size in 4 63 64 1000 5000 $(($(stat -c %s app) - 1)); do
        head -c "$size" app >short
        exits 2 pmubench layout short
        contains "$stderr" "short: the file is truncated"
    done
}

@test "what is no ELF file is named for what it is" {
    : >empty
    echo words >text
    echo '#!/bin/sh' >script
    echo '!<arch>' >archive
    mkdir folder
    mkfifo pipe
    for case in empty:empty text:"not an ELF" script:"a script" archive:"ar x" folder:directory \
        pipe:"cannot be read" missing:"No such file"; do
        exits 2 pmubench layout "./${case%%:*}"
        contains "$stderr" "./${case%%:*}: "
        contains "$stderr" "${case#*:}"
    done
}

@test "C++ names are demangled, and long ones shortened in tables" {
    needs g++ c++filt
    cat >app.cc <<'END'
template <class T> struct box { __attribute__((noinline)) int operator<<(T) { return 1; } };
template struct box<box<box<unsigned long long>>>;
END
    g++ -O2 -c app.cc
    exits 0 pmubench layout app.o --format json
    holds '.functions[] | (.name | startswith("_ZN3box")) and (.demangled | contains("unsigned long long"))'
    exits 0 pmubench layout app.o
    contains "$output" 'box<...>::operator<<(...)'
}

@test "--top limits a table and says what it left out" {
    needs gcc
    gcc -O2 "$SOURCES/changes.c" -o app
    exits 0 pmubench layout app --top 2
    contains "$output" "more in .text"
    lacks "$output" edit_constant
    exits 0 pmubench layout app --top ALL -o layout.json
    contains "$output" edit_constant
    lacks "$output" "more in"
    local all=$output
    exits 0 pmubench report layout.json --top all
    equals "$output" "$all"
}

@test "a symbol's name stays text in every format" {
    needs gcc objcopy
    gcc -O2 -c "$SOURCES/sections.c" -o app.o
    objcopy --redefine-sym $'often==<b>|\e[1m,"\xff' app.o
    exits 0 pmubench layout app.o
    lacks "$output" $'\e'
    exits 0 pmubench layout app.o --format html
    lacks "$output" '=<b>'
    exits 0 pmubench layout app.o --format markdown
    contains "$output" '\<b\>\|'
    exits 0 pmubench layout app.o --format csv
    contains "$output" "\"'=<b>|"
    exits 0 pmubench layout app.o --format json
    holds 'any(.functions[]; .name | startswith("=<b>"))'
}

@test "bad usage names the remedy" {
    exits 2 pmubench layout
    contains "$stderr" "name a binary"
    exits 2 pmubench layout a b c
    contains "$stderr" "after --"
    exits 2 pmubench layout "$PMUBENCH" -e cycles
    contains "$stderr" "end the command with --"
    exits 2 pmubench layout "$PMUBENCH" --format gbench
    contains "$stderr" "cannot hold a layout"
    exits 2 pmubench layout "$PMUBENCH" --top many
    contains "$stderr" "--top"
}

@test "-o never replaces a binary" {
    cp "$(type -P true)" app
    exits 2 pmubench layout app -o app
    cmp app "$(type -P true)"
}

@test "every kind of layout, and the stored one, fits the schema" {
    needs gcc
    needs_python jsonschema
    needs_perf_event
    gcc -O2 -g "$SOURCES/changes.c" -o old
    gcc -O2 -g -DEDIT -DSHIFT "$SOURCES/changes.c" -o new
    exits 0 pmubench layout old -o one.json
    exits 0 pmubench layout old new -o two.json
    exits 0 pmubench layout new old -o back.json
    exits 0 pmubench layout old new -e page-faults -r 2 -o sampled.json --
    "$PYTHON" - "$PMUBENCH_SRC/docs/layout.schema.json" ./*.json "$FIXTURES/layout-v1.json" <<'END'
import json, sys, jsonschema
schema, *documents = (json.load(open(path)) for path in sys.argv[1:])
for document in documents:
    jsonschema.validate(document, schema)
    assert set(document) <= set(schema["properties"])
    for function in document["functions"]:
        assert set(function) <= set(schema["$defs"]["function"]["properties"]), function
END
}

@test "report redraws a stored layout, and plot refuses it" {
    exits 0 pmubench report "$FIXTURES/layout-v1.json"
    contains "$output" "The slowdown is in hot, whose code is unchanged"
    [[ $output =~ hot\ [^$'\n']*"137 ms"\ +"281 ms" ]]
    exits 2 pmubench plot "$FIXTURES/layout-v1.json"
    contains "$stderr" "pmubench report"
    jq '.version = 2' "$FIXTURES/layout-v1.json" >newer.json
    exits 2 pmubench report newer.json
    contains "$stderr" version
}
