#!/usr/bin/env bats
# `pmubench insn`. Its accuracy is for scripts/bench, and exact counts are in tests/guest/insn.bats.
load helpers

MULTIPLY=$(pick 'imul %rax,%rax' 'mul x0, x0, x0')

insn() {
    pmubench insn -r 1 --format json "$@"
}

# reasons CHAINED INDEPENDENT: each body's time has these reasons, or null where it has a value.
# Whether enough registers hide a latency is a matter of speed, so that reason counts as none.
reasons() {
    holds "[.rows[] | select(.event == \"time\")] | group_by(.benchmark)[] |
        map(.reason.code | if . == \"too-few-registers\" then null else . end) == [$1, $2]"
}

# stored FILE LATENCY [NOTE]: a result with that latency, a throughput of 1 and no other note.
stored() {
    [ -e real.json ] || pmubench insn "$MULTIPLY" --name body -r 1 -o real.json >/dev/null
    jq --argjson latency "$2" --arg code "${3-}" '
        .notes = [{code: $code, benchmark: "body", message: "edited"} | select(.code != "")] |
        .rows[] |= ((if .variant == "Chained" then $latency else 1 end) as $value |
            . + {value: $value, divisor: 1e5, samples: [range(3) | $value * 1e5], reason: null})
        ' real.json >"$1"
}

@test "each body has a chained and an independent row per copy, in estimated cycles" {
    exits 0 pmubench insn "$MULTIPLY" nop -r 2 -C 0 -e est.cycles -o insn.json
    contains "$output" latency
    contains "$output" 1/throughput
    equals "$(grep -c "^$MULTIPLY " <<<"$output")" 1
    holds "[.rows[] | select(.event == \"est.cycles\") | [.benchmark, .variant]] ==
        [[\"$MULTIPLY\", \"Chained\"], [\"$MULTIPLY\", \"Independent\"],
         [\"nop\", \"Chained\"], [\"nop\", \"Independent\"]]" insn.json
    holds '.rows[] | .per == "copy" and .mode == "all" and (.samples | length) == 2' insn.json
    holds '.rows[] | .source == {"time": "clock", "est.cycles": "estimated"}[.event]' insn.json
    holds '.machine.pinned_cpu == 0' insn.json
}

@test "its result is reported and compared like any other" {
    exits 0 pmubench insn "$MULTIPLY" --name 'a, b' -r 1 -o insn.json
    local table=$output
    exits 0 pmubench report insn.json
    equals "$output" "$table"
    contains "$output" 'a, b'
    exits 0 pmubench report insn.json -e time --format markdown
    contains "$output" 'time latency'
    lacks "$output" MiB
    needs_python jsonschema
    "$PYTHON" -m jsonschema -i insn.json "$PMUBENCH_SRC/docs/result.schema.json"
}

@test "cycles are never estimated" {
    needs_no_pmu
    exits 3 insn "$MULTIPLY" -e cycles
    holds '.rows[] | select(.event == "cycles") | .value == null'
}

@test "a PMU counts one instruction per copy" {
    needs_pmu
    exits 0 insn "$MULTIPLY" -e instructions:u
    holds '.rows[] | select(.event == "instructions") | .value > 0.999 and .value < 1.001'
}

@test "a body without a chain is not shown as a latency" {
    exits 0 pmubench insn -r 1 "$(pick 'imul $3,%rdx,%r8' 'mul x0, x1, x2')"
    contains "$stderr" 'use its destination as a source too'
    [[ $output =~ \([0-9.]+\) ]]
    contains "$output" 'not a latency'
    exits 0 insn "$MULTIPLY"
    holds '[.notes[] | select(.code == "no-chain")] == []'
}

@test "addresses, labels and both syntaxes work by default" {
    needs_x86
    exits 0 insn 'mov (%rax),%rax' 'mov rax, [rax+8]' 'MOV RAX, [RDI+RAX*8]' \
        'mov -0x12345678(%rbx),%rbx' 'add dword [rdi+rcx*4+64], 1' 'mulpd (%rdi),%xmm0' \
        'mov (%rax),%rbx; mov (%rbx),%rax' 'add $64,%rdi; movaps (%rdi),%xmm0' 'shl %cl,%rax' \
        'blendvps xmm1, xmm2' $'mov $4,%ecx\r\nagain: dec %ecx # rbx\r\njnz again' 'add (%rax),%rax' \
        'inc rax // up' 'push %rax' 'pop %rbx' rdtsc 'cvtpd2ps xmm0, xmm0'
    reasons null null
}

@test "a body can use the labels of --init" {
    needs_x86
    exits 0 insn 'a: cmp qword [rip+b], 7; je c; ud2; c:' 'mov b(%rip),%rax' \
        --init '.data; a: .quad 0; b: .quad 7; .text'
    reasons null null
}

@test "an upper bound is marked in the table" {
    exits 0 pmubench insn -r 1 "$(pick 'inc eax; jmp 1f; 1:' 'add x0, x0, #1; b 1f; 1:')" -o insn.json
    contains "$output" 'marks an upper bound'
    holds 'any(.notes[]; .code == "branches")' insn.json
    local code
    for code in 'hidden-latency ≤3.00 1.00' 'slow-copies 3.00 ≤1.00' 'branches ≤3.00 ≤1.00'; do
        stored edited.json 3 "${code%% *}"
        exits 0 pmubench report edited.json
        contains "$(tr -s ' ' <<<"$output")" "body ${code#* }"
    done
}

@test "a core that several bodies shared is mentioned once" {
    exits 0 insn "$MULTIPLY" nop 'nop; nop'
    holds 'any(.notes[]; .code == "shared-core")' 2>/dev/null || skip 'the core was not shared'
    equals "$(grep -c 'shared the core' <<<"$stderr")" 1
}

@test "compare fails on a change, and gives no verdict that a shared core could explain" {
    stored old.json 3
    stored slow.json 5
    stored shared.json 3 shared-core
    stored slow-shared.json 5 shared-core
    exits 0 pmubench compare old.json old.json
    exits 1 pmubench compare old.json slow.json
    exits 0 pmubench compare old.json shared.json
    exits 3 pmubench compare old.json slow-shared.json
    contains "$stderr" 'new run shared its core'
    exits 3 pmubench compare slow-shared.json slow.json
    contains "$stderr" 'old run shared its core'
}

@test "implicit operands and flags leave no throughput, and say so" {
    needs_x86
    exits 0 insn 'div %rbx' 'idiv qword [rdi]' 'mul %rbx' 'adc rax, rbx' 'push %rax; pop %rax' \
        lodsq 'fadd %st(1),%st' 'lock cmpxchg %rbx,(%rdi)' 'shl %cl,%rcx' 'sub $8,%rsp' \
        'incq (%rsp)' '.byte 0x90'
    reasons null '"not-independent"'
    holds '.rows[] | select(.benchmark == "div %rbx") | .reason // empty |
        select(.code == "not-independent") | .message | contains("rax and rdx")'
}

@test "renamed copies that do not assemble cost only the throughput" {
    needs_x86
    exits 0 insn 'jmp 1f; in $1,%al; 1: inc %al'
    reasons null '"not-independent"'
    holds '.rows[-1].reason.message | contains("assembler")'
}

@test "a body that leaves no registers for a second copy has no throughput" {
    needs_x86
    exits 0 insn "$(printf 'inc %%r%s;' ax bx cx dx si di 8 9)"
    holds '.rows[] | select(.variant == "Independent") | .reason.code == "too-few-registers"'
}

@test "two copies that each wait for their own chain are not shown as a throughput" {
    needs_x86
    exits 0 pmubench insn --format json \
        "$(printf 'imul %s, %s;' rbx rax rcx rbx rdx rcx rsi rdx rdi rsi rax rdi)"
    holds '.rows[] | select(.variant == "Independent") | .reason.message | contains("only 2")'
}

@test "--init reaches every copy, in registers, memory and flags" {
    needs_x86
    local check='not %rax; not %rax; cmp $42,%rax; jne 1f; incq (%rdi); cmpq $7,8(%rdi); je 2f; 1: ud2; 2:'
    exits 0 insn "$check" --init 'mov $42,%eax' --init 'movq $7,8(%rdi)'
    reasons null null
    exits 3 insn "$check" --init 'mov $42,%eax'
    exits 0 insn 'jz 1f; ud2; 1:' --init 'cmp eax, eax'
    exits 0 insn 'mov rax, [rax]' --init 'lea rax, [r14+64]; mov [rax], rax'
    reasons null null
}

@test "values that drift give no figure, and steady ones do" {
    needs_x86
    exits 0 insn 'mulsd %xmm1,%xmm0' 'divsd %xmm1,%xmm0' 'mulsd (%rdi),%xmm1; movsd %xmm1,(%rdi)' \
        --init 'mov $0x3fd8000000000000,%rax; movq %rax,%xmm1'
    reasons '"values-drift"' '"values-drift"'
    exits 0 insn 'rep movsb'
    reasons '"values-drift"' '"not-independent"'
    exits 0 insn 'mulsd %xmm1,%xmm0' 'mulps %xmm1,%xmm0' 'addps %xmm0,%xmm0' 'sqrtsd %xmm0,%xmm0'
    reasons null null
    exits 0 insn 'mulsd %xmm1,%xmm0' --init 'mov $5,%eax; movq %rax,%xmm0'
    reasons null null
    holds 'any(.notes[]; .code == "special-values")'
}

@test "SSE code starts with clean upper halves, even after AVX in --init" {
    needs_x86
    grep -qw xgetbv1 /proc/cpuinfo && grep -qw avx2 /proc/cpuinfo || skip 'needs AVX2 and xgetbv1'
    local check='addps xmm0, xmm1; mov ecx, 1; xgetbv; test al, 4; jz 1f; ud2; 1:'
    exits 0 insn "$check" --init 'vpcmpeqd ymm1, ymm1, ymm1'
    exits 3 insn "vpcmpeqd ymm1, ymm1, ymm1; $check"
}

@test "a body that faults or hangs fails alone" {
    exits 3 insn "$(pick 'mov 8,%rax' 'mov x1, #8; ldr x0, [x1]')" "$MULTIPLY" \
        "$(pick 'jmp .' 'b .')" --name fault,good,hang --timeout 1
    holds '[.failures[].benchmark] == ["fault", "hang"]'
    holds '.rows[] | select(.event == "time") | (.value != null) == (.benchmark == "good")'
    contains "$stderr" 'at address 0x8'
    contains "$stderr" 'timed out'
}

@test "an address that runs out of its buffer is named" {
    exits 3 insn "$(pick 'add $4096,%rdi; mov (%rdi),%eax' 'add x1, x1, #4096; ldr x0, [x1]')"
    contains "$stderr" "each copy moves $(pick rdi x1)"
    exits 3 insn "$(pick 'movzbl (%rax),%eax' 'ldrb w0, [x0]')"
    contains "$stderr" 'chain a narrower load through an index'
}

@test "an assembler's error comes once, and points at the user's text" {
    exits 2 insn "$MULTIPLY" $'nop\nfrobnicate'
    equals "$(grep -c 'the body:2:' <<<"$stderr")" 1
    exits 2 insn nop --init frobnicate
    contains "$stderr" '--init:1:'
    exits 2 insn "$(pick 'add rax, rbz' 'b rbz')"
    contains "$stderr" "'rbz' is neither a register nor a label"
}

@test "bad usage is refused" {
    exits 2 insn
    contains "$stderr" 'try: pmubench insn'
    exits 2 insn '// nothing'
    contains "$stderr" 'has no instruction'
    exits 2 insn nop nop
    contains "$stderr" --name
    exits 2 insn '.rept 100000; nop; .endr'
    contains "$stderr" 'over 1000 instructions'
    exits 2 insn nop -e sim.instructions
}
