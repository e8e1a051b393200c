#!/usr/bin/env bats
# The driver of scripts/bench, on made-up topics in a copy of it.
load helpers

setup() {
    needs "$PYTHON" lscpu
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p docs scripts/benches
    cp "$PMUBENCH_SRC/scripts/bench" scripts/
    cp -R --no-preserve=mode "$PMUBENCH_SRC"/scripts/benches/{__init__.py,lib} scripts/benches/
}

# topic NAME OURS: against a peer that always takes 10, with a target of at most 1 times that.
topic() {
    cat >"scripts/benches/$1.py" <<END
from .lib import Figure, Section, at_most
TITLE = "$1"
def measure(bench):
    return Section("Made up.", [Figure.paired("$1", "s", $2, "peer", [10] * 9, at_most(1))])
END
    rm -rf scripts/benches/__pycache__
}

@test "a loss is written, and a rerun replaces only its own section" {
    topic fast 'range(1, 10)'
    topic slow '[20] * 9'
    exits 1 scripts/bench --write
    # Of 9 samples, the 2nd and 8th bound the median with 96% confidence.
    grep -E '^\| fast .* 0\.5 \(0\.2 to 0\.8\) .* met ' docs/figures.md
    grep -E '^\| slow .*missed' docs/figures.md

    topic fast '[30] * 9'
    topic slow '[7] * 9'
    exits 0 scripts/bench --write slow
    grep -E '^\| fast .* 0\.5 ' docs/figures.md
    equals "$(grep '^| slow' docs/figures.md | grep -c ' 0\.7 .* met ')" 1
    lacks "$(<docs/figures.md)" missed
    equals "$(grep -c '^| Figure ' docs/figures.md)" 1
    equals "$(grep -c 'hardware counters' docs/figures.md)" 1
}

@test "quick figures are never written" {
    topic fast '[1] * 9'
    exits 2 scripts/bench --quick --write
    exits 0 scripts/bench --quick
    contains "$output" 'quick and rough'
    [[ ! -e docs/figures.md ]]
}

@test "a topic that cannot run is named, and the others still run" {
    topic absent 'bench.need("no-such-peer")'
    topic fast '[1] * 9'
    exits 3 scripts/bench
    contains "$stderr" 'no-such-peer is not installed'
    contains "$output" '| fast'
}

@test "a topic that differs by CPU keeps other vendors' sections" {
    topic fast '[1] * 9'
    echo 'PER_VENDOR = True' >>scripts/benches/fast.py
    cat >docs/figures.md <<'END'
| **fast, elsewhere** (`fast Other`; machine A, 2026-01-01) |  |
| from elsewhere | 1 |
| **gone** (`gone`; machine A, 2026-01-01) |  |
| no topic | 1 |
- `fast Other`: A method
  of two lines.
- `gone`: Gone.
- A: another machine.
END
    exits 0 scripts/bench --write
    exits 0 scripts/bench --write
    equals "$(grep -c '^| ..fast, on ' docs/figures.md)" 1
    contains "$(<docs/figures.md)" 'A method of two lines.'
    equals "$(grep -c '^- [AB]: ' docs/figures.md)" 2
    contains "$(<docs/figures.md)" 'from elsewhere'
    lacks "$(<docs/figures.md)" 'no topic'
}

@test "only a near miss is a tie, however wide the interval" {
    topic near '[5, 6, 7, 8, 10.2, 12, 13, 14, 15]'
    topic far '[5, 6, 7, 8, 12, 12, 13, 14, 15]'
    sed -i 's/at_most(1)/at_most(1, tie_counts=True)/' scripts/benches/{near,far}.py
    exits 1 scripts/bench
    grep -E '^\| near .* tied ' <<<"$output"
    grep -E '^\| far .*missed' <<<"$output"
}
