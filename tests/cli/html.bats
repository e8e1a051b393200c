#!/usr/bin/env bats
# The HTML report, as Chromium shows it.
load helpers
load reports

# browse SHAPE WIDTH [FLAG...]: leaves in $output what inspect.html sees of the shape's page.
browse() {
    needs chromium gnuplot
    [[ -e $1.json ]] || made_up "$1"
    pmubench report "$1.json" -o page.html
    cp "$PMUBENCH_SRC/tests/cli/inspect.html" .
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --allow-file-access-from-files
        "--user-data-dir=$(mktemp -d -p .)" "${@:3}")
    ((EUID != 0)) || flags+=(--no-sandbox)
    output=$(HOME=$PWD timeout 120 chromium "${flags[@]}" --dump-dom "file://$PWD/inspect.html#$2" 2>log |
        sed -n 's|.*<output>\(.*\)</output>.*|\1|p' | base64 -d)
    [[ $output ]] || fail 'Chromium showed nothing' "$(<log)"
}

@test "the page has the heat table, findings, charts and the machine, and details on demand" {
    browse stores 1200
    holds '.headings == ["store_line", "Findings", "Charts", "Machine"]'
    holds '.rows[1] | map(.text) == ["event", "U", "K", "1U", "1K", "2U", "2K", "1U", "1K", "2U", "2K"]'
    holds '.rows[] | select(.[0].text == "cycles") | .[2] | .text == "96.1" and .green'
    holds '.rows[] | select(.[0].text | startswith("OFFCORE")) | all(.green | not)'
    holds '.charts | length == 8 and all(. > 0)'
    holds '.text | contains("Made-up CPU of alpha") and (contains("0xe224") | not)'
    holds '.details | any(contains("type 4, config 0xe224") and contains("95% interval") and
        contains("counted, pass 0"))'
    holds '.fetched == [] and .least_contrast >= 4.5 and .paper == "rgb(255, 255, 255)"'
}

@test "on a dark phone the page is readable, and only its tables scroll sideways" {
    browse stores 360 --blink-settings=preferredColorScheme=0
    holds '.paper == "rgb(13, 17, 23)" and .least_contrast >= 4.5 and .overflow == 0'
}

@test "a comparison's page has its verdict, ratios with intervals, and a forest plot" {
    browse changes 1200
    holds '.text | contains("Failed: 2 regressed") and contains("the governors differ")'
    holds '.rows | any(map(.text) ==
        ["time (ns)", "60.2", "62.1", "1.031", "+3.12%", "+2.72% to +3.52%", "regressed"])'
    holds '.details | any(contains("1.0312, within 1.0272 to 1.0352"))'
    holds '(.charts | length == 1 and all(. > 0)) and .least_contrast >= 4.5 and .overflow == 0'
}

@test "on a phone a change comes straight after its row's name" {
    browse changes 360
    holds '.rows | any(map(.text) == ["time (ns)", "+3.12%", "+2.72% to +3.52%", "regressed"])'
    holds '.overflow == 0 and (.details | any(contains("60.2, 62.07")))'
}

@test "awkward names stay text in the page" {
    made_up awkward
    jq '.rows += (.rows | map(.phase = "init"))' awkward.json >two-bars.json
    browse two-bars 1200
    holds '.scripts == 0 and (.charts | length > 0 and all(. > 0))'
    check_python "$output" <<<'assert json.loads(sys.argv[1])["headings"][:len(SHOWN)] == SHOWN'
}

@test "without gnuplot the page keeps its tables, and says what to install" {
    made_up stores
    exits 0 without_gnuplot report stores.json --format html
    contains "$output" '>0.0156<'
    contains "$output" gnuplot-nox
    lacks "$output" '<img'
}

@test "a sweep's charts come before its table" {
    browse kernels 1200
    holds '.headings[0] == "Charts"'
}
