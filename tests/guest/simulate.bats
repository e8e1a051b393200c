#!/usr/bin/env bats
# The simulator on aarch64, beside the emulated PMU's counts.
# shellcheck disable=SC2016 # jq is full of dollars.
load helpers
load ../cli/simulate

KERNELS='alias_4k branch chase copy dc_zva icache itlb load load_line prefetch rmw store
    store_forward store_line store_nt tlb triad ./mine.so --size 256K,512K -r 1 --variant StoreInit'

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    c_kernel mine "$STORE_LOOP"
    guest_cc -O2 -shared -o mine.so mine.c
    boot --simulator --limit 1800 --file mine.so --program tests/tools/declared <<END
sysctl -w kernel.perf_event_paranoid=1 vm.nr_hugepages=1
record declared declared
record counted pmubench run ${KERNELS//$'\n'/} -e instructions:u --format json
record main as_user pmubench run --size 2M --pages small,hugetlb -r 1 --format json \
    -e 'instructions,sim.*'
END
}

# Pairs each simulated count of instructions with the PMU's.
BESIDE='def beside($mode): [.rows[] | select(.mode == $mode and .params.pages == "small")
        | select(.event | endswith("instructions"))]
    | group_by([.benchmark, .params, .variant, .phase])[] | sort_by(.event) | map(.value);'

@test "the main job's store misses land in the same columns" {
    replay 0 main
    local misses='def misses($mode): [of(""; ""; ""; "sim.l1d_store_miss"; $mode)
        | select(.params.pages == "small").value | round];'
    shows "$misses"'misses("kernel") == [1, 0, 1, 1, 0] and misses("user") == [0, 0, 0, 0, 1]'
}

@test "its user instructions are those that the PMU counts" {
    replay 0 main
    holds "$BESIDE"'[beside("user") | .[0] - .[1] | fabs < 0.001] == [range(5) | true]'
}

# The two systems differ in their ticks, their settings and how they zero a page.
@test "its kernel instructions are near those that the PMU counts" {
    replay 0 main
    holds "$BESIDE"'[beside("kernel") | select(.[0] > 10) | .[1] / .[0] | . > 0.6 and . < 1.4]
        == [range(4) | true]'
}

@test "a page from hugetlb takes one TLB entry" {
    replay 0 main
    shows '[of(""; "StoreInit"; "main"; "sim.dtlb_miss"; "user").value * 64 | round] == [1, 0]'
}

# QEMU inside QEMU takes half a minute for each kernel. Here, aarch64's pmubench starts this
# machine's own QEMU for arm64.
@test "every kernel has the PMU's instructions, and its declared counts" {
    needs qemu-aarch64
    local sysroot kernels
    sysroot=$(guest_cc -print-sysroot)
    read -ra kernels <<<"${KERNELS//$'\n'/}"
    cp "$BATS_FILE_TMPDIR/mine.so" .
    PMUBENCH_DATA=$PMUBENCH_SRC PMUBENCH_PLUGIN=$PMUBENCH_BUILD/qemu-plugin.so XDG_CACHE_HOME=$PWD \
        exits 0 qemu-aarch64 -cpu cortex-a57 -L "$sysroot" "$PMUBENCH_BUILD/guest/pmubench" run \
        "${kernels[@]}" -s basic --sim-kernel "$sysroot/vmlinuz" --format json
    shows 'of("dc_zva"; ""; "main"; "sim.stores"; "user") | .reason.code == "not-modelled"'

    jq --slurpfile declared "$GUEST_OUT/declared.stdout" "$DECLARED_AND_FOUND" <<<"$output" >counts
    holds 'length >= 50' counts
    equals "$(jq -c '.[] | select(.found != .declared)' counts)" ''

    jq --slurpfile counted "$GUEST_OUT/counted.stdout" \
        '{rows: (.rows | map(select(.source == "simulated")) + $counted[0].rows)}' <<<"$output" >both
    holds "$BESIDE"'[beside("user") | .[0] - .[1] | fabs < 1e-9] == [range(72) | true]' both
}
