#!/usr/bin/env bats
# The counts of `run --simulate`. tests/guest/simulate.bats has them on aarch64, beside a PMU's.
# shellcheck disable=SC2016 # jq and assembly are full of dollars.
load helpers
load simulate

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs_simulator
}

# store_misses VARIANT PHASE USER KERNEL
store_misses() {
    shows "of(\"\"; \"$1\"; \"$2\"; \"sim.l1d_store_miss\"; \"user\") | near($3; 0.01)"
    shows "of(\"\"; \"$1\"; \"$2\"; \"sim.l1d_store_miss\"; \"kernel\") | near($4; 0.06)"
}

@test "the main job's store misses are Linux's, except in StoreInit's main loop" {
    exits 0 pmubench run --simulate -r 1 --format json
    store_misses NoInit main 0 1
    store_misses LoadInit init 0 0
    store_misses LoadInit main 0 1
    store_misses StoreInit init 0 1
    store_misses StoreInit main 1 0
    shows '[of(""; ""; ""; "sim.instructions"; "user") | near(4; 0.0001)] == [range(5) | true]'
    holds '.rows[] | (.event | startswith("sim.")) == (.source == "simulated")'
    shows 'main("sim.l3_store_miss"; "kernel") | near(.value | round; 0.06)' # new pages are uncached
    holds '.findings | any(.message | test("sim.l1d_store_miss is 1.0. per line in kernel mode"))'
}

@test "findings say nothing of misses in a run that has none" {
    exits 0 pmubench run --size 1M -r 1 -e page-faults --format json
    holds '.findings | length > 0 and all(.message | test("miss") | not)'
}

@test "Populate, Flushed and Warm leave the caches as they say" {
    exits 0 pmubench run --size 16K -r 1 --variant Populate,Flushed,Warm -e 'sim.*' --format json
    shows 'of(""; "Flushed"; "main"; "sim.l3_store_miss"; "user") | near(1; 0.02)'
    shows 'of(""; "Populate"; "main"; "sim.l2_store_miss"; "user") | near(0; 0.01)'
    shows 'of(""; "Warm"; "main"; "sim.l1d_store_miss"; "user") | near(0; 0.001)'
    shows 'main("sim.instructions"; "kernel") | .value == 0'
}

@test "every built-in kernel's declared counts come out exactly" {
    "$PMUBENCH_BUILD/tests/tools/declared" >declared.json
    mapfile -t names < <(jq -r .name declared.json)
    exits 0 pmubench run "${names[@]}" --size 256K,512K -r 1 --variant StoreInit --format json \
        -e sim.instructions:u,sim.loads:u,sim.stores:u,sim.branches:u
    jq --slurpfile declared declared.json "$DECLARED_AND_FOUND" <<<"$output" >counts.json
    holds 'length >= 50' counts.json
    equals "$(jq -c '.[] | select(.found != .declared)' counts.json)" ''
}

@test "chase misses each level just past its size" {
    exits 0 pmubench run chase --size 28K,40K,512K,1536K,4M,12M -r 1 --format json \
        -e sim.l1d_load_miss:u,sim.l2_load_miss:u,sim.l3_load_miss:u
    shows '[main("sim.l1d_load_miss"; "user").value | round] == [0, 1, 1, 1, 1, 1]'
    shows '[main("sim.l2_load_miss"; "user").value | round] == [0, 0, 0, 1, 1, 1]'
    shows '[main("sim.l3_load_miss"; "user").value | round] == [0, 0, 0, 0, 0, 1]'
    shows 'main(""; "user") | select(.source == "simulated") | near(.value | round; 0.05)'
}

@test "--sim-caches moves those sizes, and the result records it" {
    exits 0 pmubench run chase --size 40K,1536K -r 1 --sim-caches '48 KiB, 2m,32M' --format json \
        -e sim.l1d_load_miss:u,sim.l2_load_miss:u
    shows '[main("sim.l1d_load_miss"; "user").value | round] == [0, 1]'
    shows 'main("sim.l2_load_miss"; "user") | near(0; 0.05)'
    holds '.simulation | .engine == "QEMU" and (.version | test("^[0-9]+\\.")) and
        (.kernel | test("^[0-9]+\\.")) and
        [.model[].size | values / 1024] == [48, 32, 2048, 32768]'
}

@test "tlb shows the gain of huge pages" {
    needs_huge_pages
    exits 0 pmubench run tlb --size 32M --pages small,thp -r 1 -s tlb --simulate --format json
    shows 'main("sim.dtlb_miss", "sim.stlb_miss"; "user")
        | if .params.pages == "small" then near(1; 0.01) else near(0; 0.01) end'
}

@test "code that outgrows L1i or the iTLB misses there" {
    exits 0 pmubench run icache --size 16K,64K -r 1 -s frontend --simulate --format json
    shows '[main("sim.l1i_miss"; "user").value | round] == [0, 1]'
    exits 0 pmubench run itlb --size 256K,2M -r 1 -s frontend --simulate --format json
    shows '[main("sim.itlb_miss"; "user").value | round] == [0, 1]'
}

@test "user-mode work is the same on every run, from any snapshot" {
    local retired=(pmubench run store_line chase branch --size 1M -r 1 --format json
        --variant 'NoInit,Warm' -s basic --simulate)
    local pick='[.rows[] | select(.source == "simulated" and .mode == "user") | .samples]'
    "${retired[@]}" | jq -c "$pick" >first
    XDG_CACHE_HOME=$PWD PADDING=$(seq 99) "${retired[@]}" --sim-kernel "$SIM_KERNEL" |
        jq -c "$pick" >second
    holds 'length == 36 and all(length == 1)' first
    cmp first second
}

@test "a .S file, a .c file and --asm give one answer, at any code offset" {
    printf '%s\n' '.globl kernel' 'kernel:' \
        "$(pick '1: movl $1, (%rdi); add %rdx, %rdi; cmp %rsi, %rdi; jb 1b' \
            '1: str wzr, [x0]; add x0, x0, x2; cmp x0, x1; b.lo 1b')" ret >assembled.S
    c_kernel compiled "$STORE_LOOP"
    exits 0 pmubench run assembled.S compiled.c --asm "$(pick 'movl $1, (%rdi)' 'str wzr, [x0]')" \
        --size 1M -r 1 --code-offset 0,60 --variant NoInit --simulate --format json
    shows '[main("sim.instructions"; "user") | near(4; 0.005)] == [range(6) | true]'
    shows 'main("sim.stores"; "user") | near(1; 0.001)'
    shows 'main("sim.l1d_store_miss"; "kernel") | near(1; 0.06)'
}

@test "a shared object takes its own libraries and its --param along" {
    mkdir lib
    echo 'void touch(volatile char *at, long times) { while (times--) *at = 1; }' >touch.c
    printf '%s\n' '#include <pmubench/kernel.h>' 'void touch(char *, long);' \
        'void kernel(char *at, char *end, size_t stride, const struct pmb_args *more)' \
        '{ for (; at < end; at += stride) touch(at, more->args[0]); }' >caller.c
    ${CC:-cc} -O2 -shared -fPIC -o lib/libtouch.so touch.c
    ${CC:-cc} -O2 -shared -fPIC -I"$PMUBENCH_SRC/src/include" -o caller.so caller.c -Llib -ltouch
    LD_LIBRARY_PATH=lib exits 0 pmubench run ./caller.so "${SMALL[@]}" --param times=1,11 \
        --variant StoreInit -e sim.stores:u --format json
    shows '[main("sim.stores"; "user").value] | .[1] - .[0] == 10'
}

@test "every backing is simulated" {
    exits 0 pmubench run --size 1M -r 1 --backing anon,heap,shared,file-private,file-shared \
        --variant NoInit -e sim.stores:u,sim.instructions:k --format json
    shows '[main("sim.stores"; "user").value] == [range(5) | 1]'
    shows 'main("sim.instructions"; "kernel").value > 10'
}

@test "a metric of simulated counts is itself simulated" {
    exits 0 pmubench run "${SMALL[@]}" --variant Flushed -e sim.stores --format json \
        --metric 'rate=sim.l1d_store_miss / sim.stores'
    shows 'main("rate"; "user") | near(1; 0.01) and .source == "simulated"'
}

@test "each set lists its own simulated rows, and only with --simulate" {
    local set simulated='[.rows[].event | select(startswith("sim."))]'
    for set in stores:l1d_store_miss basic:branches cache:l3_load_miss tlb:dtlb_miss \
        frontend:l1i_miss; do
        exits 0 pmubench run "${SMALL[@]}" -s "${set%:*}" --simulate --format json
        holds "$simulated | any(. == \"sim.${set#*:}\") and (unique | length < 14)"
        exits 0 pmubench run "${SMALL[@]}" -s "${set%:*}" --format json
        holds "$simulated == [] and .simulation == null"
    done
}

@test "a wide or split access counts once, and a string instruction once per line" {
    needs_x86
    exits 0 pmubench run "${SMALL[@]}" --variant Flushed -e 'sim.*' --format json --stride 256 \
        --asm 'movups %xmm0, 56(%rdi)' --asm 'mov $128, %ecx; rep stosb' --name split,string
    shows '[main("sim.stores"; "user").value | round] == [1, 2]'
    shows '[main("sim.l1d_store_miss"; "user").value | round] == [2, 2]'
    shows '[main("sim.instructions"; "user").value | round] == [4, 5]'
}

@test "a non-temporal store takes no miss, and leaves its line out of the caches" {
    needs_x86
    exits 0 pmubench run --size 16K -r 1 --variant Warm -e 'sim.*' --format json \
        --asm 'movnti %eax, (%rdi); mov (%rdi), %ecx'
    shows 'main("sim.l1d_store_miss"; "user") | near(0; 0.001)'
    shows 'main("sim.l3_load_miss"; "user") | near(1; 0.001)'
}

@test "what the model cannot know has no value, and a reason" {
    local unknown='.value == null and .reason.code == "not-modelled" and (.reason.message | test'
    exits 0 pmubench run prefetch "${SMALL[@]}" --simulate --format json
    shows "main(\"sim.l1d_load_miss\"; \"\") | $unknown(\"prefetch\"))"
    shows 'main("sim.instructions"; "user") | near(4; 0.1)'

    exits 0 pmubench run --asm "$(pick 'clflush (%rdi)' 'dc civac, x0')" "${SMALL[@]}" --simulate \
        --variant StoreInit --format json
    shows "main(\"sim.l1d_load_miss\"; \"\") | $unknown(\"flushes\"))"

    c_kernel sleeper 'usleep(100);'
    exits 0 pmubench run sleeper.c "${SMALL[@]}" --variant NoInit --simulate --format json
    shows "main(\"sim.instructions\"; \"\") | $unknown(\"sleeps\"))"
    contains "$stderr" 'without a value'
}

@test "threads are not simulated, which fails a run that named the event" {
    needs_two_cpus
    exits 0 pmubench run "${SMALL[@]}" --threads 1,2 --variant NoInit --simulate --format json
    shows 'main("sim.stores"; "user") | (.value == null) == (.params.threads == 2)'
    exits 3 pmubench run "${SMALL[@]}" --threads 2 -e sim.stores
    contains "$stderr" '--threads 1'
}

@test "a read-modify-write of an untouched page is not charged for QEMU's second fault" {
    needs_x86
    exits 0 pmubench run --asm 'addl $1, (%rdi)' "${SMALL[@]}" --simulate --format json
    shows 'of(""; "NoInit"; "main"; "sim.instructions"; "kernel") | .value == null'
    shows 'of(""; "StoreInit"; "main"; "sim.instructions"; "kernel") | .value == 0'
    shows 'main("sim.loads"; "user") | near(1; 0.01)'
}

@test "the guest has none of this machine's files" {
    echo data >secret
    c_kernel reader 'FILE *file = fopen("secret", "r"); if (file) fclose(file);'
    exits 0 pmubench run reader.c "${SMALL[@]}" --variant NoInit --simulate --format json
    shows 'main("sim.instructions"; "") | .value == null and .reason.code == "no-host-access"'
}

@test "code that a library picks by the CPU is noted" {
    needs_x86
    c_kernel filler 'memset(begin, 1, end - begin);'
    exits 0 pmubench run filler.c "${SMALL[@]}" --variant NoInit --simulate --format json
    holds '.notes[] | select(.code == "code-by-cpu").message | contains("memset")'
}

@test "a narrow operand at the end of a line, or of the buffer, touches nothing beyond" {
    needs_x86
    grep -qw fma /proc/cpuinfo && grep -qw avx2 /proc/cpuinfo || skip 'needs AVX2 and FMA'
    local narrow=(--asm 'vfmadd231sd 56(%rdi), %xmm0, %xmm1' --asm 'cvtdq2pd 56(%rdi), %xmm1'
        --asm 'vfnmsub132ss 60(%rdi), %xmm0, %xmm1' --asm 'vpslld 48(%rdi), %ymm0, %ymm1'
        --name 'a,b,c,d' "${SMALL[@]}" -e 'sim.*' --format json)
    exits 0 pmubench run "${narrow[@]}" --variant Flushed --stride 64,128
    shows '[main("sim.l1d_load_miss"; "user") | near(1; 0.02)] == [range(8) | true]'
    shows 'main("sim.instructions"; "kernel").value == 0'
    exits 0 pmubench run --asm 'vfmadd231sd 60(%rdi), %xmm0, %xmm1' "${SMALL[@]}" --stride 128 \
        --variant Flushed -e 'sim.*' --format json
    shows 'main("sim.l1d_load_miss"; "user") | near(2; 0.02)'
}

@test "a comparison of two strings loads each line once" {
    needs_x86
    exits 0 pmubench run --asm 'lea 2080(%rdi), %rsi; mov $128, %ecx; repe cmpsb' --stride 4096 \
        --size 1M -r 1 --variant Populate -e sim.loads:u --format json
    shows 'main("sim.loads"; "user") | near(5; 0.05)'
}

@test "a point's misses do not depend on the points before it" {
    local misses=(pmubench run store_line chase -r 1 --variant 'NoInit,StoreInit' --format json
        -e 'sim.l2_*,sim.l3_*')
    "${misses[@]}" --size 896K,6M >alone.json
    "${misses[@]}" --size 4M,896K,12M,6M >among.json
    exits 0 pmubench compare alone.json among.json --gate 'sim.*' --format json
    holds '[.rows[] | select(.source == "simulated") | .new - .old | fabs] | max < 0.04'
    shows 'of("store_line"; "NoInit"; "main"; "sim.l3_store_miss"; "kernel") | near(1; 0.06)' among.json
}

@test "Linux's zeroing of a huge page misses once per line too" {
    needs_huge_pages
    exits 0 pmubench run --size 16M -r 1 --pages thp --variant NoInit --simulate --format json
    shows 'main("sim.l1d_store_miss"; "kernel") | near(1; 0.06)'
}

@test "work that a kernel does only once is left out, as the real median leaves it out" {
    c_kernel lazy "static volatile int done; while (done < 1000000) done++; $STORE_LOOP"
    exits 0 pmubench run lazy.c --size 8M -r 1 --variant StoreInit -e sim.stores:u --format json
    shows 'main("sim.stores"; "user") | near(1; 0.001)'
}

@test "Flushed evicts the buffer, and nothing else" {
    c_kernel table 'for (long i = 0; i < end - begin; i += stride) table[i] += *(volatile char *)(begin + i);'
    sed -i '1i static volatile char table[16384];' table.c
    echo 'void kernel_setup(void) { for (int i = 0; i < 16384; i++) table[i] = 1; }' >>table.c
    exits 0 pmubench run table.c --size 16K -r 1 --variant Flushed -e 'sim.*' --format json
    shows 'main("sim.l3_load_miss"; "user") | near(1; 0.02)'
}
