#!/usr/bin/env bats
# `pmubench insn` on aarch64, where the emulated PMU counts the instructions of each copy exactly.
load helpers

# The guest has no compiler. This one keeps each source under its hash in a first boot, and in a
# second hands back what the host has built from it.
write_compiler() {
    cat >cc <<'END'
#!/bin/sh
for word; do
    [ "$last" = -o ] && output=$word
    [ "$last" = -c ] && source=$word
    case $word in *.o) object=$word ;; esac
    last=$word
done
[ -n "$source" ] || exec cp "$object" "$output"
hash=$(md5sum <"$source" | cut -c 1-32)
[ -d built ] && exec cp "built/$hash.so" "$output"
grep -q '^kernel:' "$source" && cp "$source" "out/$hash.s"
exit 1
END
    chmod +x cc
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    write_compiler
    cat >commands <<'END'
export CC=/work/cc
insn() {
    name=$1
    shift
    record "$name" pmubench insn -r 1 -e instructions:u --format json "$@"
}
insn mul 'mul x0, x0, x0'
insn three 'ADD W1, W1, #1; fmul d0, d0, d1 // x2
    eor v2.16b, v2.16b, v3.16b'
insn chase 'ldr x0, [x0]'
insn index 'ldr x0, [x1, x0, lsl #3]; ldr x2, [x1, #4088]'
insn walk 'ldp q0, q1, [x0], #32'
insn list 'ld1 {v0.4s-v2.4s}, [x0]; st1 {v1.4s, v2.4s}, [x1]'
insn stack 'str x30, [sp, #-16]!'
insn saved 'add x19, x19, x29; add lr, lr, x28; fadd d8, d8, d15'
insn label 'mov x1, #3; again: sub x1, x1, #1; cbnz x1, again'
insn init 'eor x0, x0, x1; eor x0, x0, x1; cmp x0, #42; b.eq 1f; udf #0; 1:' --init 'mov x0, #42'
insn sve 'fadd z0.d, p0/m, z0.d, z1.d; incd x3'
insn carry 'adcs x0, x0, x1'
insn drift 'fmul d0, d0, d1' --init 'fmov d1, #0.375'
insn fault 'ldr x0, [x1]' --init 'mov x1, #8'
record plain pmubench insn -r 1 'mul x0, x0, x0'
END
    boot --qemu-cpu "$SVE_CPU" --file cc <commands
    [[ ! -e no-guest ]] || return 0
    mkdir built
    local source
    for source in "$GUEST_OUT"/*.s; do
        guest_cc -shared -o "built/$(basename "$source" .s).so" "$source"
    done
    boot --qemu-cpu "$SVE_CPU" --file cc --file built <commands
}

# counts NAME CHAINED INDEPENDENT
counts() {
    replay 0 "$1"
    holds "[.rows[] | select(.event == \"instructions\") | [.variant, .value]] ==
        [[\"Chained\", $2], [\"Independent\", $3]]"
}

@test "the loop and the set-up drop out exactly" {
    counts mul 1 1
    counts three 3 3
    counts saved 3 3
    counts sve 2 2
}

@test "addresses stay in their buffers" {
    counts chase 1 1
    counts index 2 2
    counts walk 1 1
    counts list 2 2
    counts stack 1 null
}

@test "each copy has its own labels" {
    counts label 7 7
}

@test "--init reaches the renamed copies" {
    counts init 4 4
}

@test "a chain through the flags has no throughput" {
    counts carry 1 null
    holds '.rows[-1].reason | .code == "not-independent" and (.message | contains("flags"))'
}

@test "values that underflow give no figure" {
    counts drift null null
    holds '.rows[].reason.code == "values-drift"'
}

@test "a fault is named" {
    replay 3 fault
    contains "$stderr" 'at address 0x8'
}

@test "an emulator has no cycles to estimate, which fails a run that is for nothing else" {
    replay 0 mul
    holds '.rows[] | select(.event == "est.cycles") | .value == null and .reason.code == "no-ruler"'
    replay 3 plain
    contains "$stderr" emulated
}
