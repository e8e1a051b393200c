#!/usr/bin/env bats
# Each export, as its consumer reads it.
load helpers
load reports

COMPARE_PY=/usr/share/benchmark/compare.py

@test "CSV has a line per row, a column per parameter, and exact numbers" {
    needs_python pandas
    made_up pages
    pmubench report pages.json --format csv >pages.csv
    check_python <<'END'
import pandas
sheet = pandas.read_csv("pages.csv", float_precision="round_trip")
rows = pandas.DataFrame(json.load(open("pages.json"))["rows"])
for column in "benchmark", "variant", "phase", "event", "mode", "value", "low", "high", "unit":
    assert sheet[column].equals(rows[column]), column
assert set(sheet["pages"]) == {"small", "thp"} and set(sheet["size"]) == {64 << 20}
assert set(sheet["reason"][sheet["value"].isna()]) == {"no-pmu"}
assert set(sheet["machine"]) == {"alpha"}
END
}

@test "CSV keeps awkward names as text, and a spreadsheet from running them" {
    made_up awkward
    pmubench report awkward.json --format csv >awkward.csv
    check_python <<'END'
import csv
lines = list(csv.DictReader(open("awkward.csv", newline=""), strict=True))
expected = [name.replace("\x1b", "\\x1b").replace("=1", "'=1") for name in AWKWARD]
assert [line["benchmark"] for line in lines[::2]] == expected
assert [line["event"] for line in lines[1::2]] == expected
assert not any(field.startswith("=") for line in lines for field in line.values())
END
}

@test "a comparison's CSV has its unmatched rows too" {
    made_up changes
    pmubench report changes.json --format csv >changes.csv
    check_python <<'END'
import csv
lines = {line["event"]: line for line in csv.DictReader(open("changes.csv"))}
assert [lines["time"][key] for key in ("old", "ratio", "verdict")] == ["60.2", "1.0312", "regressed"]
assert [lines["L1-misses"][key] for key in ("new", "verdict")] == ["", "only-old"]
END
}

@test "GitHub's Markdown parser finds the tables, and awkward names only as text" {
    needs cmark-gfm
    for shape in awkward awkward-changes changes; do
        made_up "$shape"
        pmubench report "$shape.json" --format markdown |
            cmark-gfm --unsafe -e table -e autolink -e strikethrough >"$shape.html"
    done
    contains "$(<changes.html)" '<strong>+3.12%</strong></td>'
    contains "$(<changes.html)" '<summary>Other rows (2)</summary>'
    check_python <<'END'
import html, re
for shape in "awkward", "awkward-changes":
    page = open(f"{shape}.html").read()
    tags = set(re.findall(r"<(\w+)", page))
    assert "td" in tags and not tags & {"script", "a", "em", "code", "del"}, tags
    cells = [html.unescape(cell) for cell in re.findall(r"<td[^>]*>(.*?)</td>", page)]
    for name in SHOWN:
        assert any(cell.startswith(name) for cell in cells), name
END
}

@test "gbench has a repetition per round, a median, and counters" {
    made_up stores
    exits 0 pmubench report stores.json --format gbench
    holds '[.benchmarks[] | select(.name == "store_line/NoInit/main") | .repetition_index] == [range(7)]'
    holds '.benchmarks[] | select(.name == "store_line/NoInit/main_median") |
        .run_type == "aggregate" and .real_time == 39.1 and .cpu_time == 39.1 and
        .time_unit == "ns" and .["page-faults:u"] == 0.015625'
    holds '.context | .host_name == "alpha" and .caches[0] == {type: "Data", level: 1, size: 32768}'
    exits 2 pmubench report stores.json -e cycles --format gbench
    contains "$stderr" time
}

@test "Google Benchmark's compare.py finds the change between two results, and within a comparison" {
    [[ -f $COMPARE_PY ]] || skip 'libbenchmark-tools is not installed'
    needs_python scipy
    made_up sweep alpha
    made_up sweep betelgeuse
    made_up changes
    for name in alpha betelgeuse changes; do
        pmubench report "$name.json" --format gbench >"$name.gbench"
    done
    export PYTHONDONTWRITEBYTECODE=1
    exits 0 "$PYTHON" "$COMPARE_PY" --no-color benchmarks alpha.gbench betelgeuse.gbench
    [[ $output =~ chase/size:4096/Warm/main_median\ +\+1.0000 ]]
    contains "$output" 'U Test, Repetitions: 7 vs 7'
    exits 0 "$PYTHON" "$COMPARE_PY" --no-color filters changes.gbench ^old ^new
    [[ $output =~ main_median\ +\+0.0312 ]]
}

@test "bencher gives each measure a value and bounds, under names within Bencher's limits" {
    made_up no-pmu
    exits 0 pmubench report no-pmu.json --format bencher
    holds '.["store_line/NoInit/main"] | .latency == {value: 39.1, lower_value: 38.318, upper_value: 39.882}
        and keys == ["cpu-time:k", "cpu-time:u", "latency", "page-faults:k", "page-faults:u"]'
    holds '.[][][] | type == "number"'
    jq '.rows[] |= (.event = "é" * 40 + .event | .benchmark = "b" * 2000)' no-pmu.json >long.json
    exits 0 pmubench report long.json --format bencher
    holds 'length == 5 and (keys[] | utf8bytelength <= 1024)'
    holds '.[] | length == 5 and (keys[] | utf8bytelength <= 64)'
}

@test "a metric named like one of a tracker's own keys does not replace it" {
    made_up threads
    jq '.rows |= [.[2], (.[2] | .value = 99 | .event = ("latency", "real_time"))]' threads.json >named.json
    exits 0 pmubench report named.json --format bencher
    holds '.[] | .latency.value == 1.75 and .["counter:latency"].value == 99'
    exits 0 pmubench report named.json --format gbench
    holds '.benchmarks[-1] | .real_time == 1.75 and .["counter:real_time"] == 99'
}

@test "github has uniquely named entries, and only those where smaller is better" {
    made_up kernels
    exits 0 pmubench report kernels.json --format github
    holds '.[0] | .name == "load/size:4096/Warm/main time" and .unit == "ns/line" and
        .value == 1.3 and .range == "± 0.078"'
    holds 'length == 153 and length == (map(.name) | unique | length)'
    lacks "$output" bandwidth
    exits 2 pmubench report kernels.json -e bandwidth --format github
    equals "$output" ''
}

@test "a tracker's name for a row does not depend on the other rows, and marks an emulator" {
    made_up pages
    exits 0 pmubench report - --format bencher < <(jq '.rows |= map(select(.params.pages))' pages.json)
    holds 'has("store_line/pages:thp/NoInit/main")'
    exits 0 pmubench report - --format bencher < <(jq '.machine.emulated = true' pages.json)
    holds 'has("store_line/pages:thp/NoInit/main/emulated")'
}

@test "the pandas example draws bars and curves" {
    needs_python pandas matplotlib
    made_up pages
    made_up kernels
    export MPLCONFIGDIR=$PWD MPLBACKEND=agg
    exits 0 "$PYTHON" "$PMUBENCH_SRC/scripts/plot-example.py" pages.json page-faults bars.png
    [[ $output =~ NoInit\ +main\ +0.0\ +0.015625 ]]
    exits 0 "$PYTHON" "$PMUBENCH_SRC/scripts/plot-example.py" kernels.json time curves.png
    has_line 4096 1.3 1.95 2.6
    equals "$(head -qc 4 bars.png curves.png | tr -dc '[:upper:]')" PNGPNG
}

@test "the README's picture is the table as a terminal shades it" {
    made_up stores
    exits 0 "$PYTHON" "$PMUBENCH_SRC/scripts/readme-picture" stores.json table.svg
    check_python <<'END'
from xml.etree import ElementTree
svg = ElementTree.parse("table.svg").getroot()
assert {"pmubench run", "NoInit", "0.0156"} <= set(svg.itertext())
assert "#afffaf" in {shape.get("fill") for shape in svg}
END
}
