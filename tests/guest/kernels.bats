#!/usr/bin/env bats
# The aarch64 kernels, the call and the code for --asm, on the emulated PMU.
load helpers

# Two kernels, each with a library that calls itself libw.so. One sets FPCR's flush-to-zero bit and
# PSTATE.DIT as it is loaded; each traps unless it finds its own library and its own mode.
make_rivals() {
    cat >w.c <<'END'
long own(void) { return SET; }
__attribute__((constructor)) static void set(void)
{
    if (SET)
        asm volatile("msr fpcr, %0; msr s3_3_c4_c2_5, %0" : : "r"(1L << 24));
}
END
    cat >k.c <<'END'
long own(void);
long step(void) { return SET; }
void kernel(void)
{
    long fpcr, dit;
    asm volatile("mrs %0, fpcr; mrs %1, s3_3_c4_c2_5" : "=r"(fpcr), "=r"(dit));
    if (own() != SET || step() != SET || fpcr >> 24 != SET || dit >> 24 != SET)
        __builtin_trap();
}
END
    guest_cc -fPIC -shared -DSET=1 -Wl,-soname,libw.so -o libset.so w.c
    guest_cc -fPIC -shared -DSET=0 -Wl,-soname,libw.so -o libprobe.so w.c
    guest_cc -fPIC -shared -DSET=1 -o setter.so k.c libset.so -Wl,-rpath,/work/set
    guest_cc -fPIC -shared -DSET=0 -o probe.so k.c libprobe.so -Wl,-rpath,/work/probe
    guest_cc -fPIC -shared -DSET=1 -o trap.so k.c libprobe.so -Wl,-rpath,/work/probe
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    printf '%s\n' '.globl kernel' 'kernel: str wzr, [x0]' 'add x0, x0, x2' 'nop' 'cmp x0, x1' \
        'b.lo kernel' 'ret' >five.S
    printf '%s\n' '.globl kernel' 'kernel: fmov d9, xzr' 'ret' >clobber.S
    guest_cc -shared -o five.so five.S
    guest_cc -shared -o clobber.so clobber.S
    boot --file five.so --file clobber.so --program tests/unit/test_kernel_library \
        --program tests/unit/test_kernel_call <<'END'
export CMOCKA_MESSAGE_OUTPUT=tap
record library test_kernel_library
record call test_kernel_call
record list pmubench list kernels --format json
record counted pmubench run load store store_nt copy triad dc_zva rmw prefetch chase branch \
    store_forward alias_4k icache --size 8M -r 1 -e instructions:u --format json
record users pmubench run five.so clobber.so --size 4M -r 1 -e instructions:u --format json
record moved pmubench run rmw --size 1M -r 1 --code-offset 4,60 -e instructions:u --format json
record odd pmubench run rmw --code-offset 0..63
END
    make_rivals
    boot --qemu-cpu "$SVE_CPU" --file setter.so --file probe.so --file libset.so --file libprobe.so \
        --file trap.so <<'END'
mkdir set probe && mv libset.so set/libw.so && mv libprobe.so probe/libw.so
record rivals pmubench run setter.so probe.so --size 64K -r 2 -e instructions:u
record trap pmubench run trap.so --size 64K -r 1 -e instructions:u
END
}

@test "every kernel matches its reference and its declared instructions" {
    replay 0 library
    contains "$output" 'triad counts as declared'
    lacks "${output^^}" SKIP
}

@test "the call catches each saved register" {
    replay 0 call
}

@test "run reports the declared instructions per line, with repeats and visit limits" {
    replay 0 counted
    holds '[.rows[] | select(.event == "instructions" and .phase == "main")] | length == 13'
    holds "$(cat "$GUEST_OUT/list.stdout")"' as $list | .rows[]
        | select(.event == "instructions" and .phase == "main") | .benchmark as $name
        | .value - ($list[] | select(.name == $name) | .known.instructions) | fabs < 0.001'
}

@test "a user's kernel is counted, beside one that clobbers d9" {
    replay 3 users
    contains "$stderr" d9
    holds '.rows[] | select(.benchmark == "five" and .event == "instructions" and .phase == "main")
        | .value - 5 | fabs < 0.001'
}

@test "each kernel has its own library and mode, and a trap is called one" {
    replay 0 rivals
    replay 3 trap
    contains "$stderr" 'ran a trap instruction'
}

@test "moved code runs the same instructions" {
    replay 0 moved
    holds '.rows[] | select(.event == "instructions" and .phase == "main") | .value - 6 | fabs < 0.001'
}

@test "an offset between instructions is refused" {
    replay 2 odd
    contains "$stderr" '0..60+4'
}
