#!/usr/bin/env bats
# Event names, through `encode`, `list` and `run`. --model makes them the same on any machine.
load helpers

# encoded ARGUMENT...: one line for each event: type, config, and u or k for a mode that is left out.
encoded() {
    pmubench encode --format json "$@" | jq -r '.[] | "\(.type) \(.config)"
        + (if .exclude_kernel then " u" else "" end) + (if .exclude_user then " k" else "" end)'
}

@test "every spelling of an event gives one encoding" {
    needs_x86
    local name
    for name in L2_RQSTS.ALL_RFO L2_RQSTS:ALL_RFO l2_Rqsts.all_rfo ' L2_RQSTS.ALL_RFO:uk, ' l2_rfo \
        skl::L2_RQSTS.ALL_RFO L2_RQSTS:0xe2 re224 RE224 cpu/event=0x24,umask=0xe2,name=rfo/ \
        'CPU/Event=36, Umask=0XE2/' cpu/config=0xe224/; do
        equals "$name: $(encoded --model skylake "$name")" "$name: 4 0xe224"
    done
}

@test "perf's generic names and the modes" {
    equals "$(encoded --model zen3 'Cycles:U;branch_misses:k cs' L1-dcache-load-misses cpu/event=1/u)" \
        $'0 0x0 u\n0 0x5 k\n1 0x3\n3 0x10000\n4 0x1 u'
    equals "$(encoded --model zen3 '{cycles,instructions}:u,branches')" $'0 0x0 u\n0 0x1 u\n0 0x4'
    equals "$(encoded --model zen3 cycles:u cycles:k)" '0 0x0'
}

@test "a counter mask is honoured, and every other modifier is refused by name" {
    equals "$(encoded --model skylake r010e:c=1:i)" '4 0x180010e'
    local modifier
    for modifier in p ppp H G h D I t up; do
        exits 2 pmubench encode --model skylake "cycles:$modifier"
        contains "$stderr" "':$modifier' cannot be honoured"
    done
    exits 2 pmubench encode task-clock:u
    contains "$stderr" 'does not split'
    exits 2 pmubench encode cycles:u=0:k=0
    contains "$stderr" 'no mode'
}

@test "a star gives every sub-event" {
    needs_x86
    exits 0 pmubench encode --model skylake 'l2_rqsts.*:u' --format json
    holds 'length > 12 and all(.name | startswith("L2_RQSTS.")) and all(.exclude_kernel)'
    holds 'map(select(.name == "L2_RQSTS.ALL_PF").config) == ["0xf824"]'
    exits 2 pmubench encode --model skylake 'NO_SUCH.*'
}

@test "the vendor's code outranks libpfm's, unless libpfm's table is named" {
    needs_x86
    equals "$(encoded --model haswell L2_RQSTS.RFO_HIT hsw::L2_RQSTS.RFO_HIT)" $'4 0xc224\n4 0x4224'
}

@test "a list in a file may have comments, blank lines, CRLF and a byte-order mark" {
    printf '\xef\xbb\xbf# mine\r\n\r\n  Cycles:u  # the clock\r\n{instructions,\r\n branches}' >'my list'
    equals "$(encoded --model zen3 -e '@my list')" $'0 0x0 u\n0 0x1\n0 0x4'
    printf 'cycles\n\ncycels\n' >bad
    exits 2 pmubench encode -e @bad
    contains "$stderr" "bad:3: unknown event 'cycels'; did you mean cycles"
    exits 2 pmubench encode -e @absent
    contains "$stderr" "'absent'"
}

@test "a broken list names its fault" {
    local case
    for case in '{cycles|no closing brace' 'cycles}|closes no group' '{a,{b}}|holds another' \
        ',|is empty' 'cpu/event=24h/|not a number' 'cpu/event=1|both slashes' \
        'cpu/event=1,name=x/,cpu/event=2,name=x/|two different events'; do
        exits 2 pmubench encode --model skylake -e "${case%|*}"
        contains "$stderr" "${case#*|}"
    done
}

@test "another CPU's event is encoded, and never opened" {
    needs_x86
    needs strace
    needs_no_sanitizer
    equals "$(encoded knl::INST_RETIRED.ANY_P)" '4 0xc0'
    exits 2 strace -f -o calls -e perf_event_open pmubench run --size 64K -e knl::INST_RETIRED.ANY_P
    contains "$stderr" 'would count something else on this CPU'
    lacks "$(<calls)" PERF_TYPE_RAW
    LIBPFM_FORCE_PMU=knl exits 2 pmubench run --size 64K -e RS_FULL_STALL.ANY
    contains "$stderr" LIBPFM_FORCE_PMU
}

@test "events in braces share a pass" {
    needs_breakpoints
    local watch=mem:0x100/1:w:u,mem:0x200/1:w:u,mem:0x300/1:w:u
    exits 0 pmubench run --size 64K -r 1 --format json \
        -e "$watch,{mem:0x400/1:w:u,mem:0x500/1:w:u}"
    holds '[.events[] | select(.name | test("0x[45]00")).pass] | length == 2 and .[0] == .[1]'
}

@test "an event of sysfs counts, with a single mode" {
    [[ -e /sys/bus/event_source/devices/msr/events/tsc ]] || skip 'no msr PMU here'
    needs_kernel_mode
    exits 0 pmubench run --size 1M -r 3 -e msr/tsc/ --format json
    holds '.rows[] | select(.event == "msr/tsc/") | .mode == "all" and .value > 0'
}

@test "list events searches names and descriptions" {
    exits 0 pmubench list events --names MAJOR
    equals "$output" major-faults
    exits 0 pmubench list events --model zen4 --format json miss every tlb
    holds 'any(.name == "stlb_miss") and all(.available == null)'
    exits 0 pmubench list events no-such-thing
    contains "$stderr" 'nothing matches'
    exits 2 pmubench list event-sets
    contains "$stderr" sets
}

@test "list events calls available only what opens" {
    needs_perf_event
    needs_no_pmu
    exits 0 pmubench list events --format json
    holds '.[] | select(.name == "page-faults") | .available'
    holds '.[] | select(.origin == "simulated") | .available == null'
    holds 'map(if .available then 0 elif .available == null then 1 else 2 end) | . == sort'
    holds '.[] | select(.name == "cycles" or .origin == "libpfm") | .reason.code == "no-pmu"'
}
