#!/usr/bin/env bats
# A suite's result, and its verdict against a revision.
load helpers
load suite

# kernel FILE BODY: BODY is done to each line, `*p`.
kernel() {
    printf '%s\n' '#include <stddef.h>' 'void kernel(char *begin, char *end, size_t stride)' \
        "{ for (volatile char *p = begin; p < end; p += stride) { $2; } }" >"$1"
}

valid() {
    "$PYTHON" -m jsonschema -i "$1" "$PMUBENCH_SRC/docs/$2.schema.json"
}

@test "one result has every benchmark and the commit, and compare and report take it" {
    needs_python jsonschema
    program
    kernel a.c '*p = 1'
    section pair "run = a.c store_line $FAULTS -r 5"
    commit 'The "first" one'
    exits 0 pmubench suite -o ../old.json --benchmark prog,pair
    contains "$output" "commit"
    valid ../old.json result
    holds ".revision | .commit == \"$(git rev-parse HEAD)\" and .dirty == false" ../old.json
    holds '.revision.subject == "The \"first\" one"' ../old.json
    holds '[.rows[].benchmark] | unique == ["pair/a", "pair/store_line", "prog"]' ../old.json
    pages 2000
    exits 0 pmubench suite -o ../new.json --benchmark 'p*'
    holds .revision.dirty ../new.json
    exits 1 pmubench compare ../{old,new}.json --gate page-faults:u --threshold 20% --format json
    holds '[.rows[] | select(.gated and .verdict == "regressed").benchmark] | unique == ["prog"]'
    exits 0 pmubench report ../new.json --benchmark prog
    contains "$output" -dirty
}

@test "two programs' regions stay apart" {
    section one "stat = -r 2 -e page-faults $PMUBENCH_BUILD/tests/tools/marked nested"
    section two "stat = -r 2 -e page-faults $PMUBENCH_BUILD/tests/tools/marked nested"
    exits 0 pmubench suite -o ../saved.json
    holds '[.rows[].benchmark | select(contains("/"))[:4]] | unique == ["one/", "two/"]' ../saved.json
    holds '.revision | .commit == null and .dirty' ../saved.json
    exits 0 pmubench report ../saved.json
}

@test "a command gets all CPUs, even after a kernel" {
    needs_two_cpus
    section kernel "run = store_line $FAULTS"
    section command "stat = --shell 'test \$(nproc) = $(nproc)'"
    exits 0 pmubench suite -r 1
}

@test "each benchmark has its own threshold and gate, and the suite one verdict" {
    needs_python jsonschema
    program
    section loose 'stat = -r 2 -e page-faults ./prog' 'threshold = 900%'
    commit
    against 0 HEAD
    equals "$(outcomes)" 'prog=unchanged loose=unchanged'
    pages 1500
    against 1 HEAD -o ../saved.json
    valid ../saved.json comparison
    equals "$(outcomes)" 'prog=regressed loose=unchanged'
    holds '.threshold == null and [.suite[].threshold + 0] == [0.2, 9] and .confidence + 0 == 0.95'
    holds '.rows[] | .gated == (.event == "page-faults" and .mode == "user") and .count == 24'
    holds '.old_revision.dirty == false and .revision.dirty'
    exits 0 pmubench report ../saved.json --format markdown
    contains "${lines[0]}" 'Failed'
    contains "$output" '1 benchmark regressed, 1 unchanged'
    grep -E '^\| loose .* unchanged .* 900% .* page-faults' <<<"$output"
    against 0 HEAD --threshold 900%
}

@test "benchmarks share the error rate" {
    echo '[suite]' >pmubench.ini
    for name in {a..t}; do section "$name" 'stat = true'; done
    commit
    # So few pairs give one benchmark an interval, and leave twenty without.
    run --separate-stderr pmubench suite --against HEAD -r 12 --benchmark a --format json
    holds '.rows[] | select(.gated) | .low > 0'
    exits 3 pmubench suite --against HEAD -r 12 --format json
    holds '.rows[] | select(.gated) | .reason.code == "few-samples"'
}

@test "a regression shows in an included, a renamed and a moved file" {
    mkdir lab
    echo '#define TOUCH *p = 1' >lab/touch.h
    kernel lab/k.c $'\n#include "touch.h"\nTOUCH'
    printf '[k]\nrun = lab/k.c %s\ngate = page-faults:u\n' "$FAULTS" >pmubench.ini
    commit
    git checkout -q -b topic
    git mv lab moved
    git mv moved/k.c moved/new.c
    sed -i 's|lab/k.c|moved/new.c|' pmubench.ini
    echo '#define TOUCH (void)*p; *p = 1' >moved/touch.h
    commit
    against 1 main...
    equals "$(outcomes)" k=regressed
    contains "$stderr" 'moved/new.c is lab/k.c in'
}

@test "a failure is never a pass, and hides no regression" {
    program
    echo true >check.sh
    section check 'stat = -e page-faults sh check.sh'
    commit
    echo 'echo oh dear >&2; exit 7' >check.sh
    against 3 HEAD
    equals "$(outcomes)" 'prog=unchanged check=failed'
    contains "$stderr" 'check: in the working tree: '
    contains "$stderr" 'oh dear'
    pages 1500
    against 1 HEAD
    equals "$(outcomes)" 'prog=regressed check=failed'
    commit
    echo true >check.sh
    against 3 HEAD
    equals "$(outcomes)" 'prog=unchanged check=old-failed'
    echo 'not C' >>prog.c
    against 3 HEAD
    contains "$stderr" 'the working tree does not build'
    contains "$stderr" 'prog.c'
}

@test "new and removed benchmarks are listed" {
    program
    section gone 'stat = true'
    commit
    sed -i '/gone/,$d' pmubench.ini
    kernel fresh.c '*p = 1'
    section fresh "run = fresh.c $FAULTS"
    section again 'stat = -e page-faults ./prog'
    against 0 HEAD -o ../saved.json
    equals "$(outcomes)" 'prog=unchanged fresh=new again=unchanged gone=removed'
    holds '[.suite[] | select(.added).name] == ["fresh", "again"]'
    exits 0 pmubench report ../saved.json
    contains "$output" 'Passed, but incomplete'
    against 1 HEAD --strict
    against 3 HEAD --benchmark fresh
    contains "$stderr" 'nothing was checked'
}

@test "two libraries of one soname are each loaded from their own tree" {
    printf '%s\n' '#include <sys/mman.h>' \
        'void touch(volatile char *p, long n) { while (n--) p[n] = 1; MORE; }' >touch.c
    echo 'void touch(volatile char *p, long n);' >touch.h
    echo 'MORE=' >flags
    cat >pmubench.ini <<END
[suite]
build = . ./flags; cc -shared -fPIC -DMORE="\$MORE" -Wl,-soname,libtouch.so touch.c -o libtouch.so
gate = page-faults:u
[touch]
run = --call 'touch(dst, n)' --include touch.h --libs '-L$PWD -ltouch' --variant NoInit --size 4K -e page-faults
[system]
run = --call 'touch(dst, n)' --include touch.h --libs -ltouch
END
    commit
    echo 'MORE="*(volatile char *)mmap(0, 1, 3, MAP_SHARED | MAP_ANON, -1, 0) = 1"' >flags
    LD_LIBRARY_PATH=$PWD against 1 HEAD
    equals "$(outcomes)" 'touch=regressed system=failed'
    contains "$stderr" "-ltouch would not link the project's own libtouch.so"
}

@test "the project's own suite measures each revision's kernels" {
    cp -R --no-preserve=mode "$PMUBENCH_SRC"/{kernels,pmubench.ini} .
    commit
    sed -i "s/^1:/1:  $(pick 'movl (%rdi), %eax' 'ldr w9, [x0]');/" "kernels/$(uname -m)/store_line.S"
    against 1 HEAD --benchmark faults
}

@test "a simulated benchmark is held to its own threshold, in each side's folder" {
    needs valgrind
    needs_no_sanitizer
    program
    printf '%s\n' '[suite]' 'build = make' '[fine]' 'stat = --simulate ./prog pages.h' '[loose]' \
        'stat = --simulate ./prog' 'threshold = 50%' >pmubench.ini
    commit
    pages 550
    exits 1 pmubench suite --against HEAD --format json
    equals "$(outcomes)" 'fine=regressed loose=unchanged'
    holds '[.suite[].fine_threshold] == [0.0001, null] and .suite[0].simulation == .simulation'
}

@test "remedies that only a benchmark takes are said to go in the suite file, once" {
    section one 'stat = true'
    section two 'stat = true'
    commit
    exits 3 pmubench suite --against HEAD -r 2
    contains "$stderr" 'error: no verdict on time: an interval needs'
    contains "$stderr" 'more pairs (--max-time), or in the suite file: --duet or --simulate'
    equals "$(grep -c 'no verdict' <<<"$stderr")" 1
    can_count instructions || equals "$(grep -c 'add --simulate in the suite' <<<"$stderr")" 1
    exits 0 git commit -q --allow-empty -m second
    exits 3 pmubench bisect HEAD~ HEAD --max-time 0.001
    contains "$output" 'No answer (a regression is not ruled out)'
}
