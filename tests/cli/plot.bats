#!/usr/bin/env bats
# pmubench plot: which chart it picks, and where it draws.
load helpers
load reports

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs gnuplot
}

# Leaves the picture's texts in $output, one to a line.
read_svg() {
    output=$(check_python "$1" <<'END'
from xml.etree import ElementTree
for text in ElementTree.parse(sys.argv[1]).iter("{http://www.w3.org/2000/svg}text"):
    print("".join(text.itertext()).strip())
END
    )
}

@test "phases get user and kernel bars, as long as their values" {
    made_up stores
    exits 0 pmubench plot stores.json -e cpu-time
    has_line '#' user = kernel
    [[ $output =~ NoInit,\ main\ +(#+)\ +7.10$'\n'\ +(=+)\ +32$'\n' ]]
    local user=${#BASH_REMATCH[1]} kernel=${#BASH_REMATCH[2]}
    ((kernel > 4 * (user - 1) && kernel < 5 * user))
    fits 120
}

@test "a sweep gets curves with bands, on an axis of sizes with the caches marked" {
    made_up kernels
    exits 0 pmubench plot kernels.json -o kernels.svg
    read_svg kernels.svg
    for text in '4 KiB' '256 MiB' L1d L2 L3 load copy 'load, store, copy: bandwidth'; do
        has_line "$text"
    done
    lacks "$output" page-faults
    equals "$(grep -c "fill-opacity = '0.2" kernels.svg)" 6
    # Three markers in each of two panels, however gnuplot gathers lines into paths.
    equals "$(tr -d '\n' <kernels.svg | grep -o '<path[^>]*stroke-dasharray[^>]*>' | grep -o 'M[0-9]' | wc -l)" 6
}

@test "values without intervals fill their axis" {
    made_up stores
    jq '.rows |= map(select(.event == "time") + {value: 100, low: null, high: null})' \
        stores.json >exact.json
    exits 0 pmubench plot exact.json -o exact.svg
    read_svg exact.svg
    has_line 80
    lacks "$output" 120
}

@test "an interval that runs off the axis ends in an arrowhead" {
    made_up stores
    exits 0 pmubench plot stores.json -e time --variant NoInit -o whole.svg
    exits 0 pmubench plot - -e time --variant NoInit -o cut.svg < <(jq '.rows[].high = 1e6' stores.json)
    equals "$(grep -c '<polygon' cut.svg)" $(($(grep -c '<polygon' whole.svg) + 1))
}

@test "a page has no chart of a single bar, but plot draws one" {
    made_up stores
    exits 0 pmubench report stores.json -e time --format html
    contains "$output" Charts
    exits 0 pmubench report stores.json -e time --variant NoInit --format html
    lacks "$output" Charts
    exits 0 pmubench plot stores.json -e time --variant NoInit
    contains "$output" '####'
}

@test "a comparison gets a forest plot" {
    made_up changes
    exits 0 pmubench plot changes.json
    [[ $output =~ time\ +:\ +-+O-+\ +\+3.12%\ regressed ]]
    [[ $output =~ branch-misses:u\ +-+O-+\ +:\ +-7.00%\ improved ]]
    exits 0 pmubench plot - < <(jq '.rows[0] += {old: 0, new: 0}' changes.json)
    lacks "$output" instructions
}

@test "a program's time and memory get axes in their own units" {
    made_up program
    exits 0 pmubench plot program.json --benchmark gzip -o program.svg
    read_svg program.svg
    has_line 40 ms
    has_line 8 MiB
}

@test "machines get a curve each, and an emulator is named as one" {
    made_up sweep alpha
    made_up sweep betelgeuse
    exits 0 pmubench plot alpha.json - < <(jq '.machine.emulated = true' betelgeuse.json)
    has_line '*' alpha o betelgeuse
    contains "$output" EMULATED
}

@test "the file's ending picks PNG or PDF" {
    made_up sweep
    exits 0 pmubench plot sweep.json -o "it's a.PNG"
    equals "$(head -c 4 "it's a.PNG" | tail -c 3)" PNG
    exits 0 pmubench plot sweep.json -o sweep.pdf
    equals "$(head -c 4 sweep.pdf)" %PDF
    exits 2 pmubench plot sweep.json -o sweep.gif
    contains "$stderr" '.svg, .png or .pdf'
}

@test "awkward names stay text in gnuplot's script" {
    made_up awkward-changes
    made_up awkward
    jq --arg name "\`touch $PWD/ran\`" '.machine.cpu = $name | .rows[0].benchmark = $name' \
        awkward-changes.json >marked.json
    exits 0 pmubench plot marked.json -o marked.svg
    [[ ! -e ran ]]
    exits 0 pmubench plot awkward.json -e time -o awkward.svg
    read_svg awkward.svg
    check_python "$output" <<<'assert set(SHOWN) <= set(sys.argv[1].splitlines()), sys.argv[1]'
    exits 0 pmubench plot awkward.json -e time
    lacks "$output" $'\e'
}

@test "zeros, single points and extreme values can be drawn" {
    made_up sweep
    for value in 0 -3 1e-300 1e300; do
        jq ".rows[] |= (.value = $value | .low = null | .high = null)" sweep.json >odd.json
        exits 0 pmubench plot odd.json -o odd.svg
        exits 0 pmubench plot - < <(jq '.rows |= .[:1]' odd.json)
        has_line chase: time
    done
}

@test "too many charts are cut short with a note, and no value at all is an error" {
    made_up scattered
    exits 0 pmubench plot scattered.json
    contains "$stderr" 'drew 12 charts and left out 288'
    made_up no-pmu
    exits 2 pmubench plot no-pmu.json -e cycles
}

@test "without gnuplot, plot says what to install and writes nothing" {
    made_up sweep
    exits 3 without_gnuplot plot sweep.json -o sweep.svg
    contains "$stderr" gnuplot-nox
    [[ ! -e sweep.svg ]]
}

@test "a user's gnuplot settings are not read" {
    made_up sweep
    echo 'this is no command' >.gnuplot
    HOME=$PWD exits 0 pmubench plot sweep.json
}

# marks KERNEL SIZES: the caches that its sweep has marks for, on a machine with a 32 KiB L1d.
marks() {
    pmubench run "$1" --size "$2" -r 1 -e time --format json |
        jq '.machine.caches = [{level: 1, type: "data", size: 32768}]' >sweep.json
    pmubench plot sweep.json -e time -o sweep.svg || echo failed
    read_svg sweep.svg
    grep -x L1d <<<"$output" || true
}

@test "a cache's mark is where the lines in use fill it" {
    equals "$(marks load 4K,8K,20K)" ''
    equals "$(marks copy 4K,8K,20K)" L1d
    equals "$(marks tlb 16K,32K,64K)" ''
    equals "$(marks tlb 256K,4M,64M)" L1d
    equals "$(marks store_nt 16K,32K,64K)" ''
}
