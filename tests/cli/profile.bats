#!/usr/bin/env bats
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs_perf_event
}

profile() {
    exits "$1" pmubench run --profile -e time -r 1 -o result.json "${@:2}"
}

needs_kernel_symbols() {
    needs_kernel_mode
    grep -q '^0*[1-9a-f][0-9a-f]* [Tt] ' /proc/kallsyms || skip "Linux's addresses are hidden"
}

# without CAPABILITIES COMMAND...
without() {
    if ((EUID == 0)); then
        setpriv --bounding-set "$1" "${@:2}"
    else
        "${@:2}"
    fi
}

needs_paranoid_2() {
    needs setpriv
    (($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip 'perf_event_paranoid is not 2'
    without -syslog true || skip 'capabilities cannot be dropped'
}

@test "page clearing shows where the pages are new, and report redraws it" {
    needs_kernel_symbols
    profile 0 --variant NoInit,StoreInit --size 8M
    holds '[.profiles[] | [.variant, .phase]]
        == [["NoInit", "main"], ["StoreInit", "init"], ["StoreInit", "main"]]' result.json
    holds '.profiles[0] | .source == "sampled" and .kernel_share > 0.3
        and any(.functions[]; .clears_pages and .library == "[kernel]")' result.json
    holds '.profiles[2] | .functions[0].name == "store_line"
        and all(.functions[]; .clears_pages | not)' result.json
    local format
    for format in table markdown html; do
        contains "$(pmubench report result.json --format $format)" 'Profile of StoreInit, init'
    done
    exits 0 pmubench report result.json --variant NoInit -e cpu-clock
    contains "$output" 'Profile of'
    lacks "$output" StoreInit/
    lacks "$output" Nothing
}

@test "a user's functions are named on every thread, and none from outside the phase" {
    needs_two_cpus
    cat >spin.c <<'END'
#include <pmubench/kernel.h>
#define SPIN(name) __attribute__((noinline)) void name(volatile char *at) \
    { for (int i = 0; i < 500000; i++) at[sizeof #name]++; }
SPIN(first) SPIN(second) SPIN(outside)
void kernel_reset(char *begin, char *end, size_t stride, const struct pmb_args *more)
{ outside(begin); }
void kernel(char *begin, char *end, size_t stride, const struct pmb_args *more)
{
    for (volatile char *at = begin; at < end; at += stride) *at = 1;
    (more->thread ? second : first)(begin);
}
END
    run pmubench run spin.c --profile -e time -r 1 -o result.json --variant StoreInit --size 8K \
        --threads 2
    holds '.profiles[1].functions | map(.name) | (.[:3] | contains(["first", "second"]))
        and all(. != "outside")' result.json
}

@test "a call's time goes to the C library, and a moved built-in keeps its name" {
    needs_no_sanitizer
    profile 0 --call 'memchr(src, 1, n)' --include string.h --fill zero --size 64K
    holds '.profiles | length == 1 and any(.[0].functions[:2][]; .library == "libc.so.6")' result.json
    profile 0 store_line --variant Warm --size 16K --code-offset 5
    holds 'any(.profiles[0].functions[:2][]; .name == "store_line" and .library == null)' result.json
}

@test "too few samples are called that" {
    cat >nap.c <<'END'
#include <unistd.h>
void kernel_setup(void) { usleep(100000); }
void kernel(char *begin, char *end, size_t stride)
{ for (volatile char *at = begin; at < end; at += stride) *at = 1; }
END
    profile 0 nap.c --variant StoreInit --size 4K
    holds 'any(.notes[]; .code == "few-samples")' result.json
    holds '.profiles[] | .samples < 100 and (.samples > 0 or .reason.code == "too-short")' result.json
}

@test "a kernel that fails only in the profile keeps its other figures" {
    cat >late.c <<'END'
#include <stddef.h>
#include <stdlib.h>
void kernel(char *begin, char *end, size_t stride)
{
    static int calls;
    for (volatile char *at = begin; at < end; at += stride) *at = 1;
    if (++calls > 100) abort();
}
END
    profile 3 late.c --variant NoInit --size 4K
    holds '[.failures[].code] == ["profile-failed"] and .rows[0].value != null' result.json
}

@test "without kernel mode, Linux's share is an estimate, and the note has the remedy" {
    needs_paranoid_2
    exits 0 without -perfmon,-sys_admin pmubench run --profile -e time -r 1 --variant NoInit \
        --size 8M -o result.json
    holds '.profiles[0] | .mode == "user" and .kernel_share > 0.3
        and any(.functions[]; .name == "store_line")
        and all(.functions[]; (.mode == "kernel") == (.estimated == true))' result.json
    contains "$output" 'Linux (estimated)'
    contains "$stderr" 'kernel.perf_event_paranoid=1'
}

@test "hidden addresses leave Linux's samples unnamed, with the cause" {
    needs_kernel_mode
    needs_paranoid_2
    exits 0 without -syslog pmubench run --profile -e time -r 1 --variant NoInit --size 8M --format json
    holds '[.profiles[0].functions[] | select(.mode == "kernel") | .name] == ["[unnamed]"]'
    holds '.notes[] | select(.code == "no-kernel-symbols") | .message | contains("sudo sysctl")'
}

@test "layout names Linux's functions, and keeps their addresses to itself" {
    needs_kernel_symbols
    local dd
    dd=$(command -v dd)
    exits 0 pmubench layout "$dd" "$dd" -r 2 --format json -- if=/dev/zero of=/dev/null bs=1M count=500
    holds '[.functions[] | select(.library == "[kernel]" and .name != "[unnamed]")]
        | (map(.share) | add > 0.5) and all(.address == null and .status == "same")'
    holds '[.functions[].share // 0] | add - 1 | fabs < 1e-6'
}

@test "layout blames Linux as a whole for a cost that is spread over its functions" {
    needs_kernel_symbols
    needs gcc
    cat >calls.c <<'END'
#include <fcntl.h>
#include <unistd.h>
int main(void)
{
    for (int i = 0; i < CALLS; i++)
        close(open("/proc/self/stat", O_RDONLY));
}
END
    gcc -DCALLS=0 calls.c -o old
    gcc -DCALLS=25000 calls.c -o new
    exits 0 pmubench layout old new --format json --
    holds '[.findings[] | select(.code != "cost-rose").message][0] | contains("slowdown is in [kernel]")'
}

@test "a result with profiles follows the schema" {
    needs_python jsonschema
    profile 0 --variant Warm --size 16K
    holds '.profiles | length == 1' result.json
    "$PYTHON" -m jsonschema -i result.json "$PMUBENCH_SRC/docs/result.schema.json"
}
