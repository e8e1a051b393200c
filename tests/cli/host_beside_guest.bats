#!/usr/bin/env bats
# `run --simulate` on hosts of a certain kind. Unlike simulate*.bats, these may skip in CI.
load helpers
load simulate

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs_simulator
}

@test "AVX-512 is not simulated, so a built-in kernel runs a narrower version throughout" {
    grep -qw avx512f /proc/cpuinfo || skip 'no AVX-512 here'
    exits 0 pmubench run load load@avx512 --asm 'vmovaps (%rdi), %zmm0' "${SMALL[@]}" \
        --variant Warm -s basic --simulate --format json
    shows '[main("sim.loads"; "user") | .reason.code // (.value | round)]
        == [2, "not-emulated", "not-emulated"]'
    holds '.states[] | select(.benchmark == "load").isa == "avx2"'
    contains "$stderr" 'timed and simulated as load@avx2'
}

@test "huge pages that only the guest gave are noted" {
    grep -q '\[never\]' /sys/kernel/mm/transparent_hugepage/shmem_enabled ||
        skip 'shared memory may get huge pages here'
    exits 0 pmubench run --size 4M -r 1 --pages thp --backing shared --variant StoreInit \
        -e sim.dtlb_miss:u --format json
    holds '.notes | any(.code == "simulated-huge-pages")'
}

@test "without a PMU, the note offers --simulate" {
    needs_perf_event
    needs_no_pmu
    exits 0 pmubench run "${SMALL[@]}"
    contains "$stderr" --simulate
    exits 0 pmubench run "${SMALL[@]}" --simulate
    lacks "$stderr" --simulate
}
