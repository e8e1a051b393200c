#!/usr/bin/env bats
# `ab --simulate`, for kernels.
load helpers
load simulate

setup() {
    needs_simulator
    cd "$BATS_TEST_TMPDIR" || return
}

WARM=(--variant Warm --size 16K --format json)

# nops N: a kernel with that many in each line.
nops() {
    c_kernel k "for (; begin < end; begin += stride) {
        *(volatile char *)begin = 1; __asm__ volatile(\".rept $1; nop; .endr\"); }"
}

@test "one more instruction in 200 per line fails from one round, against a revision" {
    needs git
    git init -q . && nops 200 && git add k.c
    git -c user.name=a -c user.email=a@example.org commit -qm first
    nops 201
    exits 1 pmubench ab HEAD:k.c k.c --simulate -r 1 "${WARM[@]}"
    shows 'main("sim.instructions"; "user") | .method == "exact" and (.new - .old | . > 0.99 and . < 1.02)'
    shows '[.rows[] | select(.gated) | .event + .mode] == ["sim.instructionsuser"]'
    shows '.simulation.engine == "QEMU" and all(.rows[]; .phase == "main") and .unmatched == []'
}

@test "identical sides pass on every simulated row" {
    exits 0 pmubench ab store_line store_line --simulate --gate 'sim.*' --size 256K --format json
    shows 'main("sim.instructions"; "user") | .verdict == "unchanged"'
    shows '[main("sim.l1d_store_miss"; "kernel") | select(.gated)] | length == 3'
}

@test "a call is simulated with each side's own library" {
    echo 'long f(const char *s, long n);' >f.h
    for more in 0 1; do
        echo "long f(const char *s, long n) { long t = 0; while (n--) {
            t += ((volatile char *)s)[n]; __asm__ volatile(\".rept $more; nop; .endr\"); } return t; }" >"$more.c"
    done
    exits 1 pmubench ab --call 'f(src, n)' --include f.h --old-libs 0.c --new-libs 1.c \
        -e sim.instructions -r 1 --size 1K --format json
    shows 'main("sim.instructions"; "user") | .new - .old | . >= 1024 and . < 1030'
}

@test "a side that fails only in the simulator is named, and there is no verdict" {
    c_kernel good "$STORE_LOOP"
    c_kernel bad "if (SIMULATED) abort(); $STORE_LOOP"
    exits 3 pmubench ab good.c bad.c --simulate "${WARM[@]}"
    contains "$stderr" 'the new side, bad'
    contains "$stderr" 'in the simulator'
}
