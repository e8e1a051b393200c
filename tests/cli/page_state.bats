#!/usr/bin/env bats
# Page states, sweeps, threads, and the findings that explain them.
# shellcheck disable=SC2016,SC2154
load helpers

FAULTS='[.rows[] | select(.event == "page-faults") | .value * .divisor | round]'

@test "huge pages fault once each, and the result records that they were granted" {
    needs_perf_event
    needs_huge_pages
    exits 0 pmubench run --pages thp --variant NoInit,StoreInit -e page-faults:u -r 3 --format json
    holds "(67108864 / .machine.huge_page_size) as \$n | $FAULTS == [\$n, \$n, 0]"
    holds '.states[].huge_share == 1'
}

@test "every backing faults once a page on first stores, and never after them" {
    needs_perf_event
    exits 0 pmubench run --backing all --size 2M -r 3 -e page-faults:u --variant StoreInit --format json
    holds "(2097152 / .machine.page_size) as \$n | $FAULTS | .[:8] == [\$n, 0, \$n, 0, \$n, 0, \$n, 0]"
    holds '[.states[].params.backing] == ["anon", "heap", "shared", "file-private", "file-shared"]'
    holds '.states[].huge_share == 0'
}

@test "loads from a private file fault around, and its stores then copy each page" {
    needs_perf_event
    (($(getconf PAGESIZE) <= 16384)) || skip 'a page is as large as the fault-around window'
    exits 0 pmubench run --backing file-private --size 4M -r 1 -e page-faults:u --variant LoadInit --format json
    holds "(4194304 / .machine.page_size) as \$n | $FAULTS | .[0] <= \$n / 4 and .[1] == \$n"
}

@test "the zero page is seen where it is, and only there" {
    exits 0 pmubench run store_line load_line --backing anon,shared --size 1M -r 1 -e time --format json
    holds '[.states[] | select(.params.backing == "anon") | [.zero_page_share, .zero_page_share_after]]
        == [[0, 0], [1, 0], [0, 0], [0, 1], [1, 1], [0, 0]]'
    holds '.states[] | select(.params.backing == "shared") | .zero_page_share == 0'
}

@test "huge pages that are refused get a note and a finding" {
    needs_python ctypes
    exits 0 "$PYTHON" -c 'import ctypes, os, sys
ctypes.CDLL(None).prctl(41, 1, 0, 0, 0)  # PR_SET_THP_DISABLE
os.execvp(sys.argv[1], sys.argv[1:])' pmubench run --pages thp --size 4M -r 1 --format json
    contains "$stderr" "asked for huge pages, but 0%"
    holds 'any(.findings[]; .code == "huge-pages-refused")'
}

@test "without a hugetlb pool the other page sizes are kept, and the remedy is given" {
    [[ $(</proc/sys/vm/nr_hugepages) == 0 && $(</proc/sys/vm/nr_overcommit_hugepages) == 0 ]] ||
        skip 'this machine has a pool'
    exits 3 pmubench run --pages hugetlb,small --size 4M,8M -r 2 -e time --format json
    contains "$stderr" /nr_hugepages
    holds '.failures | length == 1'
    holds '.rows[] | (.params.pages == "hugetlb") == (.reason.code == "no-buffer")'
}

@test "axes multiply, and a default is left out of a row's params" {
    exits 0 pmubench run --size 16K..64K --stride 64,128 --code-offset 0,12 --param n=1..2 \
        --variant NoInit -r 1 -e time --format json
    holds '[.rows[].params] | unique | length == 24'
    holds '.rows[0].params == {size: 16384, pages: "small", backing: "anon", threads: 1, args: {n: 1}}'
    holds '.rows[] | .divisor == .params.size / (.params.stride // 64)'
}

@test "points are interleaved across rounds" {
    cat >order.c <<'END'
#include <stdio.h>
void kernel(char *begin, char *end) { dprintf(2, "<%d>", (int)(end - begin) >> 10); }
END
    exits 0 pmubench run order.c --size 4K,8K --variant NoInit -r 3 -e time
    contains "$stderr" '<4><8><4><8><4><8>'
}

@test "bandwidth is the streams' bytes over the time" {
    exits 0 pmubench run copy --size 64K -r 3 -e time --format json
    holds '[.rows[] | select(.phase == "main")] | (.[0].value * .[1].value / 2 | round) == 64
        and .[1].unit == "GB/s" and .[1].better == "higher"'
}

@test "threads have rows of their own, which add up to the total" {
    needs_perf_event
    needs_two_cpus
    exits 0 pmubench run --threads 2 --size 2M --variant StoreInit -r 20 -e page-faults:u --format json
    holds '(2097152 / .machine.page_size) as $n
        | [.rows[] | select(.event == "page-faults" and .phase == "init") | [.thread, first(.samples[] | values)]]
        == [[null, $n], [0, $n / 2], [1, $n / 2]]'
}

@test "NUMA balancing is kept off the buffer" {
    [[ $(head -n 1 /proc/self/numa_maps) == *' default '* ]] || skip 'no default NUMA policy here'
    "$PMUBENCH_BUILD/tests/tools/can_get" memory-policy || skip 'memory policies are forbidden here'
    cat >policy.c <<'END'
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
void kernel(void)
{
    int policy = -1;
    syscall(SYS_get_mempolicy, &policy, 0L, 0L, 0L, 0L);
    dprintf(2, "<%d>", policy);
}
END
    exits 0 pmubench run policy.c --size 4K --variant NoInit -r 1 -e time
    contains "$stderr" '<4>' # MPOL_LOCAL
}

@test "a --param that a built-in kernel does not read is noted" {
    exits 0 pmubench run prefetch branch --param taken=10 --size 16K -r 1 -e time
    contains "$stderr" 'prefetch does not read --param taken'
    lacks "$stderr" 'branch does not'
}

@test "samples in which a thread slept are left out" {
    needs_two_cpus
    cat >sleepy.c <<'END'
#include <unistd.h>
void kernel(void) { usleep(20000); }
END
    exits 3 pmubench run sleepy.c --threads 2 --size 8K --variant NoInit -r 1 -e time --format json
    holds '.rows[] | .value == null and .reason.code == "no-overlap"'
}

@test "the default findings say what Linux did, with their figures" {
    needs_perf_event
    exits 0 pmubench run --size 8M -r 3 --format json
    holds '(8388608 / .machine.page_size) as $n | .findings | map({(.code): .message}) | add
        | (."fault-per-page" | test("\($n) page faults.*zeroes"))
        and (."zero-page" | contains("100%")) and has("no-faults")'
}

@test "no evidence, no finding; and --no-explain leaves them all out" {
    exits 0 pmubench run --asm nop --size 1M --variant NoInit -r 3 --format json
    holds '[.findings[].code] - ["disturbed"] == []'
    exits 0 pmubench run load_line --size 1M --variant NoInit -r 3 --format json
    holds '[.findings[].code] - ["disturbed"] == ["zero-page"]'
    exits 0 pmubench run --size 1M -r 1 --no-explain --format json
    holds '.findings == []'
}

@test "points with the same finding share it" {
    exits 0 pmubench run load_line --size 1M --variant NoInit --param n=1..6 -r 1 -e time --format json
    holds '[.findings[] | select(.code == "zero-page").message
        | startswith("n=1; n=2; n=3; n=4 and 2 more: After")] == [true]'
}

@test "a buffer that the kernel does not keep in the cache is not said to fit there" {
    [[ -e /sys/devices/system/cpu/cpu0/cache/index0/size ]] || skip 'Linux does not know the cache sizes'
    exits 0 pmubench run store store_nt branch --size 16K -r 1 -e time --format json
    holds '[.findings[] | select(.code == "fits-in-cache").benchmark] == ["store"]'
}

@test "a kernel that is kept off its CPU makes a disturbed run" {
    cat >sleepy.c <<'END'
#include <unistd.h>
void kernel(void) { usleep(2000); }
END
    exits 0 pmubench run sleepy.c --size 4K --variant NoInit -r 3 -e time
    contains "$output" "in 3 of 3 samples"
}

@test "a body that touches no memory gets no finding on pages or caches" {
    exits 0 pmubench run --asm nop --size 16K -r 1 -e page-faults --format json
    holds '[.findings[] | select(.code != "disturbed")] == []'
    holds '.states[].footprint == 0'
}
