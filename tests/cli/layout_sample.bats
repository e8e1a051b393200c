#!/usr/bin/env bats
# pmubench layout -- ARGS. Page faults give exact answers on any machine, however busy.
load helpers
load layout

# build_faults FOLDER FLAGS...
build_faults() {
    needs gcc
    needs_perf_event
    local folder=$PWD/$1
    shift
    mkdir "$folder"
    gcc -O2 -DLIBRARY -shared -fPIC "$SOURCES/faults.c" -o "$folder/libtouch.so"
    gcc -O2 -pthread "$@" "$SOURCES/faults.c" -L"$folder" -ltouch -Wl,-rpath,"$folder" -o "$folder/app"
}

# A function also faults on its own code or stack now and then.
check_faults() {
    exits 0 pmubench layout a/app -e page-faults:u -r 2 --format json --
    holds '[.functions[] | select(.name | startswith("in_")) | {(.name): (.cost / 10 | floor)}] | add ==
        {in_main: 10, in_library: 20, in_thread: 30, in_child: 40}'
    holds '.functions[] | select(.name == "in_library") | .library == "libtouch.so"'
    holds '.sections[] | select(.name == ".text" and .library == null) | .cost >= 800 and .cost < 830'
    holds '.binaries[0].cost as $all | ([.functions[].cost] | add) == $all and ([.sections[].cost] | add) == $all'
    holds '.binaries[0] | .lost_samples == 0 and .hot_code[0].lines >= 4 and .hot_code[0].pages >= 2'
}

@test "samples are booked to functions in threads, children and libraries: PIE" {
    build_faults a -fPIE -pie
    check_faults
}

@test "samples are booked to functions in threads, children and libraries: lld, not PIE" {
    needs_toolchain gcc -fuse-ld=lld
    build_faults a -fno-PIE -no-pie -fuse-ld=lld
    check_faults
}

@test "a rise is traced to its function, and the others' absolute cost stays" {
    build_faults a
    build_faults b -DPAGES=1100
    exits 0 pmubench layout a/app b/app -e page-faults:u -o layout.json --
    contains "$output" "The increase is in in_main, whose code"
    holds '.functions[] | select(.name == "in_main") | .change | .low > 990 and .high < 1010' layout.json
    holds '.functions[] | select(.name == "in_child" or .name == "in_library") |
        .share < 0.6 * .old.share and (.change.cost | fabs) < 3' layout.json
    holds '.functions[] | select(.name == "in_library") | .status == "same"' layout.json
}

@test "one program on both sides shows no change" {
    build_faults a
    exits 0 pmubench layout a/app a/app -e page-faults:u --format json --
    holds 'all(.findings[]; .code | startswith("cost-in") | not) and (.change.cost | fabs) < 10'
}

# noisy COUNTS OPTION...: in each round, the new build takes the next of these more page faults.
noisy() {
    needs_perf_event
    cat >noisy.c <<'END'
#include <stdio.h>
#include <sys/mman.h>
int main(void)
{
    static const int more[] = {EXTRA};
    FILE *runs = fopen(RUNS, "a");
    unsigned long run = ftell(runs);
    fputc('.', runs);
    long pages = 400 + more[run % (sizeof more / sizeof *more)];
    volatile char *area = mmap(0, pages << 16, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)area, pages << 16, MADV_NOHUGEPAGE);
    while (pages--)
        area[pages << 16] = 1;
}
END
    rm -f ./*.runs
    gcc -O2 -DEXTRA=0 -DRUNS='"old.runs"' noisy.c -o old
    gcc -O2 -DEXTRA="$1" -DRUNS='"new.runs"' noisy.c -o new
    exits 0 pmubench layout old new -e page-faults:u --format json "${@:2}" --
}

@test "a change that noise could give has to last through more rounds" {
    needs gcc
    local luck=50,300,100,250,20,350,150,-50,-300,-100,-250,-20,-350,-150
    noisy $luck
    holds '.sampling.rounds == 14 and [.findings[].code] == ["no-change-shown"]'
    noisy $luck -r 7
    holds '.sampling.rounds == 7'
    noisy 50,300,100,250,20,350,150
    holds '.sampling.rounds == 14 and [.findings[].code] == ["cost-rose", "cost-in-function"]'
    noisy 200
    holds '.sampling.rounds == 7 and .findings[0].code == "cost-rose"'
}

@test "a change is never known more finely than the sampling period" {
    build_faults a
    exits 0 pmubench layout a/app a/app -e page-faults:u --period 100 -r 3 --format json --
    holds '.functions[] | select(.name == "in_main") | .change | .high - .cost >= 98.9 and .cost - .low >= 98.9'
}

@test "time in cold code is warned of, and only then" {
    needs_toolchain gcc -fuse-ld=lld
    needs_perf_event
    gcc -O2 -fuse-ld=lld -Wl,-z,keep-text-section-prefix "$SOURCES/sections.c" -o app
    exits 0 pmubench layout app -r 2 --format json -- cold
    holds '.sampling.event == "cpu-clock" and .sampling.unit == "ns"'
    holds '.findings[] | .code == "hot-in-cold" and (.message | contains("seldom (.text.unlikely)"))'
    exits 0 pmubench layout app -r 2 --format json --
    holds '.findings == [] and (.functions | max_by(.cost) | .name == "often")'
}

@test "a stripped program's cost is kept, as unnamed code" {
    build_faults a -s
    exits 0 pmubench layout a/app -e page-faults:u -r 1 --format json --
    holds '.functions[] | select(.name == "[unnamed]" and .library == null) | .cost >= 800'
}

@test "lost samples are reported" {
    needs gcc
    needs_perf_event
    # While pmubench is stopped, the program takes more faults than a ring buffer holds.
    cat >flood.c <<'END'
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    volatile char *page = mmap(0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    kill(atoi(argv[argc - 1]), SIGSTOP);
    for (int i = 0; i < 30000; i++) {
        *page = 1;
        madvise((void *)page, 1, MADV_DONTNEED);
    }
    return kill(atoi(argv[argc - 1]), SIGCONT);
}
END
    gcc -O2 flood.c -o flood
    # shellcheck disable=SC2016 # the inner shell's pid becomes pmubench's
    exits 0 sh -c 'exec pmubench layout flood -e page-faults:u -r 1 --format json -- $$'
    holds '.binaries[0] | .lost_samples > 0 and .lost_samples + .sample_count >= 30000'
    contains "$stderr" "were lost"
}

@test "a program that fails, or cannot be run, is an error" {
    build_faults a
    exits 3 pmubench layout false --
    contains "$stderr" false
    exits 0 pmubench layout false --ignore-failure -r 1 --
    exits 2 pmubench layout a/libtouch.so --
    contains "$stderr" "a shared library"
    chmod -x a/app
    exits 2 pmubench layout a/app --
    contains "$stderr" "chmod +x"
}

@test "the program gets its arguments and input, and its output stays out of ours" {
    needs_perf_event
    echo needle >input
    exits 0 pmubench layout grep -r 1 --input input --format json -- -e needle
    holds '.sampling.rounds == 1'
}

@test "one event is sampled at a time" {
    needs_perf_event
    exits 2 pmubench layout true -e page-faults,cpu-clock --
    contains "$stderr" "one event"
    exits 2 pmubench layout true --period 100 --
    contains "$stderr" "10000 nanoseconds"
}

@test "a hardware event without a PMU says why" {
    needs_no_pmu
    exits 3 pmubench layout true -e cycles --
    contains "$stderr" "cannot sample cycles"
}

@test "an interrupt keeps the finished rounds" {
    needs_perf_event
    cat >third-run-interrupts <<'END'
echo >>runs
[ "$(wc -l <runs)" -lt 3 ] || { kill -INT "$1"; sleep 30; }
END
    # shellcheck disable=SC2016 # the inner shell's pid becomes pmubench's
    exits 130 sh -c 'exec pmubench layout sh -r 9 -o layout.json -- third-run-interrupts $$'
    holds '.partial and .sampling.rounds == 2' layout.json
}
