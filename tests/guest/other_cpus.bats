#!/usr/bin/env bats
# Kernels on CPUs other than this one, as single programs under QEMU. Unlike the guest, these can
# start the host's compilers.
load helpers

setup_file() {
    guest --program tests/unit/test_kernel_build --prepare
}

# on_x86 MODEL: runs the unit tests there, and leaves the library's in $output.
on_x86() {
    needs_x86
    needs qemu-x86_64
    needs_no_sanitizer
    make -s -C "$PMUBENCH_BUILD" tests/unit/test_kernel_{call,library}
    exits 0 qemu-x86_64 -cpu "$1" "$PMUBENCH_BUILD/tests/unit/test_kernel_call"
    CMOCKA_MESSAGE_OUTPUT=tap exits 0 qemu-x86_64 -cpu "$1" \
        "$PMUBENCH_BUILD/tests/unit/test_kernel_library"
}

@test "users' kernels and loop bodies build, move and run on aarch64" {
    needs qemu-aarch64
    sysroot=$(guest_cc -print-sysroot)
    CC=aarch64-linux-gnu-gcc exits 0 qemu-aarch64 -L "$sysroot" \
        "$PMUBENCH_BUILD/guest/tests/unit/test_kernel_build"
}

@test "a CPU without AVX runs only the SSE2 versions" {
    on_x86 Nehalem
    grep -q '^ok .* triad@sse2 behaves$' <<<"$output"
    grep -q 'SKIP.*triad@avx2 behaves' <<<"$output"
    grep -q 'SKIP.*clzero behaves' <<<"$output"
}

@test "a CPU without AVX-512 runs the AVX2 versions" {
    on_x86 Haswell
    grep -q '^ok .* triad@avx2 behaves$' <<<"$output"
    grep -q 'SKIP.*triad@avx512 behaves' <<<"$output"
}
