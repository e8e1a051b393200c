#!/usr/bin/env bats
# What a suite file may hold.
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export XDG_CACHE_HOME=$PWD/cache GIT_CEILING_DIRECTORIES=${PWD%/*}
}

# refused LINE CAUSE TEXT: TEXT starts on line 3.
refused() {
    printf '[suite]\nbuild = true\n%b\n' "$3" >pmubench.ini
    exits 2 pmubench suite
    contains "$stderr" "pmubench.ini:$1: "
    contains "$stderr" "$2"
    [[ ! -e cache ]]
}

@test "a bad file gets the line and the cause before anything is built" {
    refused 5 'did you mean threshold' '[a]\nstat = true\ntreshold = 1%'
    refused 5 "'stat' is repeated in [a]; the first is on line 4" '[a]\nstat = true\nSTAT = false'
    refused 5 '[A] is repeated; the first is on line 3' '[a]\nstat = true\n[A]\nstat = true'
    refused 3 '[suite] is repeated' '[suite]'
    refused 3 'neither' '[a]\n[b]\nstat = true'
    refused 5 'both' '[a]\nstat = true\nrun = load'
    refused 4 'belongs in [suite]' '[a]\nbuild = make'
    refused 3 'does not belong in [suite]' 'stat = true'
    refused 3 'not UTF-8' '\xff'
    refused 2 'no benchmark' '# nothing'
    refused 3 "cannot hold '/'" '[a/b]\nstat = true'
    refused 4 'KEY = VALUE' '[a]\n./prog'
    refused 4 'no value' '[a]\nstat = # later'
    refused 4 'no revision changes' '[a]\ninsn = nop'
}

@test "values go through the option parser" {
    refused 4 'did you mean --size' '[a]\nrun = load --szie 4K'
    refused 4 '--size' '[a]\nrun = load \\\n --size huge'
    refused 4 'page-faults' '[a]\nstat = -e page-fault true'
    refused 5 'threshold: ' '[a]\nstat = true\nthreshold = lots'
    refused 4 '--output does not belong' '[a]\nstat = -o x.json true'
    refused 4 '--format does not belong' '[a]\nrun = load --format csv'
    refused 4 'a line of its own' '[a]\nrun = load --threshold 2%'
    refused 4 'no kernel' '[a]\nrun = --size 4K'
    refused 4 'no command' '[a]\nstat = -r 3'
    refused 4 'no shell' '[a]\nstat = ls > out'
    refused 4 'quote is not closed' "[a]\nstat = echo 'x"
    refused 4 '--pid does not belong' '[a]\nstat = -p 1 -- true'
    refused 4 '--duration does not belong' '[a]\nstat = --duration 1 -- yes'
    refused 4 '--interval does not belong' '[a]\nstat = -I 100 -- true'
    refused 4 '--profile does not belong' '[a]\nrun = load --profile'
    [[ ! -e x.json ]]
}

@test "a gate that names no event of its benchmark is refused before anything is built" {
    refused 5 "[a] gate: 'tmie' is not among the events measured; did you mean time" \
        '[a]\nstat = true\ngate = tmie'
    refused 3 "[b] gate: 'peak-memory'" 'gate = peak-memory\n[a]\nstat = true\n[b]\nrun = load'
    refused 5 "'voilà'" '[a]\nrun = load\ngate = voilà'
    refused 5 "'sim.instructions'" '[a]\nrun = load\ngate = sim.instructions'
    refused 4 'page-faults' '[a]\nstat = -e page-fault true\ngate = time'
    printf '[a]\nstat = --metric twice=page-faults+page-faults true\ngate = twice,time\n' >pmubench.ini
    exits 2 pmubench suite --against HEAD --gate twic
    contains "$stderr" "pmubench.ini:2: [a] --gate: 'twic'"
    exits 0 pmubench suite -r 1
}

@test "a byte order mark, CRLF, comments, letter case and backslashes do no harm" {
    printf '%s\r\n' $'\xef\xbb\xbf# first' '; second' '[ Two Words ] # third' \
        "  STAT=-r 2 --show-output \\" "    -- printf '<%s>' 'a\\nb\\s # c' \"d\\\\e\" # it's (x)" \
        'Threshold = "2.5 %" # loose' >pmubench.ini
    exits 0 pmubench suite --format json --benchmark 'two words'
    contains "$stderr" '<a\nb\s # c><d\e>'
    holds '[.suite[] | .name, .threshold + 0] == ["Two Words", 0.025]'
    holds '.rows[] | .benchmark == "Two Words" and (.samples | length) <= 2'
    holds 'has("revision") | not'
}

@test "the command line's mistakes are named" {
    exits 2 pmubench suite
    contains "$stderr" 'there is no pmubench.ini'
    printf '[first]\nstat = true\n' >pmubench.ini
    exits 2 pmubench suite --benchmark frist
    contains "$stderr" 'did you mean first'
    exits 2 pmubench suite --strict
    contains "$stderr" 'add --against'
    exits 2 pmubench suite --against HEAD
    contains "$stderr" 'need a git repository'
    exits 2 pmubench suite /dev/zero
    contains "$stderr" 'too large'
}
