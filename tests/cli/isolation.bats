#!/usr/bin/env bats
# Each kernel has its own libraries, symbols, files and CPU state. A kernel here touches as many pages
# as some value that it finds, so that the count of page faults shows what it found.
# shellcheck disable=SC2016 # Assembly and $ORIGIN are full of dollars.
load helpers

COUNTED=(--size 2M -r 3 --variant NoInit -e page-faults --format json)
PAGES='select(.event == "page-faults" and .mode != "kernel")'

# showing DECLARATIONS VALUE: the source of such a kernel.
showing() {
    printf '%s\n' "$1" '#ifdef __cplusplus' 'extern "C"' '#endif' \
        "void kernel(volatile char *begin) { for (long i = $2; i--;) begin[i << 16] = 1; }"
}

shared() {
    ${CC:-cc} -O1 -fPIC -shared -fno-builtin "$@"
}

# finds VALUES ARGUMENT...: in `run`, one value for each kernel or point.
finds() {
    exits 0 pmubench run "${@:2}" "${COUNTED[@]}"
    equals "$(jq -r "[.rows[] | $PAGES | select(.thread == null) | .value * .divisor | round]
        | join(\" \")" <<<"$output")" "$1"
}

# sides_find OLD NEW ARGUMENT...: the same in `ab`.
sides_find() {
    run --separate-stderr pmubench ab "${@:3}" "${COUNTED[@]}" --gate page-faults
    holds "[.rows[] | $PAGES | .ratio - $2 / $1 | fabs < 1e-6] == [true]" ||
        { echo "not $1 and $2 with ${*:3}: $stderr" && false; }
}

# both_find OLD NEW OLD_FILE NEW_FILE
both_find() {
    finds "$1 $2" "$3" "$4" --name old,new
    sides_find "$@"
}

# libraries NAME: old/NAME and new/NAME, whose value() is 2 and 5.
libraries() {
    mkdir -p old new
    echo 'int value(void) { return N; }' >value.c
    shared -DN=2 value.c -Wl,-soname,"$1" -o "old/$1"
    shared -DN=5 value.c -Wl,-soname,"$1" -o "new/$1"
    showing 'int value(void);' 'value()' >k.c
}

# link_each FLAG...: old/k.so and new/k.so.
link_each() {
    local side
    for side in old new; do
        (cd $side && shared ../k.c -L. "$@" -Wl,-rpath,'$ORIGIN' -o k.so)
    done
}

@test "two builds of a library each serve their own kernel" {
    libraries libw.so
    link_each -lw
    both_find 2 5 old/k.so new/k.so
}

# In UTF-8 these letters hold 0x85 and 0xa0, which are a line break and a space in Latin-1.
@test "so they do in a folder whose name is not ASCII" {
    mkdir Åхà公 && cd Åхà公
    libraries libw.so
    link_each -lw
    both_find 2 5 old/k.so new/k.so
    sides_find 2 5 k.c --old-libs "-L$PWD/old -lw" --new-libs "-L$PWD/new -lw"
}

@test "so do the libraries of libraries, with symbol versions" {
    libraries libv.so
    echo 'V1 { value; };' >versions
    echo 'int value(void); int outer(void) { return value() + 1; }' >outer.c
    showing 'int outer(void);' 'outer()' >k.c
    local side n=2
    for side in old new; do
        shared -DN=$n value.c -Wl,--version-script=versions -o $side/libv.so
        shared outer.c -L$side -lv -Wl,-rpath,'$ORIGIN' -o $side/libw.so
        n=5
    done
    link_each -lw
    both_find 3 6 old/k.so new/k.so
}

@test "a library that pmubench itself uses does not stand in for a kernel's" {
    libraries libjansson.so.4
    link_each -l:libjansson.so.4
    both_find 2 5 old/k.so new/k.so
}

@test "kernels that link one file do not share its state, however many they are" {
    echo 'int level;' >level.c
    shared level.c -o liblevel.so
    showing 'extern int level; __attribute__((constructor)) static void up(void) { level += 2; }' \
        level >k.c
    shared k.c -L. -llevel -Wl,-rpath,"$PWD" -o k.so
    local n kernels=()
    for n in {1..20}; do kernels+=(k.so --name "k$n"); done
    finds "$(printf '2\n%.0s' {1..20} | xargs)" "${kernels[@]}"
}

@test "a kernel's own functions and data come before the C library's" {
    local name
    for name in memset step daylight; do
        if [[ $name == daylight ]]; then
            showing "int $name = N;" $name >k.c
        else
            showing "int $name(void) { return N; }" "$name()" >k.c
        fi
        shared -DN=2 k.c -o old.so
        shared -DN=5 k.c -o new.so
        both_find 2 5 old.so new.so
    done
}

@test "such a kernel still has the environment" {
    showing 'extern char **environ; int daylight;' 'environ && *environ ? 3 : 1' >k.c
    shared k.c -o k.so
    finds 3 k.so
}

@test "LD_PRELOAD serves every kernel, and the simulator does not pretend to have it" {
    needs_no_sanitizer
    echo 'int rand(void) { return 7; }' >seven.c
    shared seven.c -o seven.so
    showing 'int rand(void);' 'rand() % 10' >plain.c
    showing 'int rand(void); int daylight = 1;' 'rand() % 10 + daylight' >own.c
    shared own.c -o own.so
    LD_PRELOAD=$PWD/seven.so finds '7 8' plain.c own.so
    needs_simulator
    LD_PRELOAD=$PWD/seven.so exits 3 pmubench run plain.c --size 2M -r 1 -e sim.stores:u
    contains "$stderr" 'takes rand from'
}

@test "C++'s inline variables are each side's own" {
    needs g++
    showing 'inline volatile int steps = N;' steps >k.cc
    g++ -std=c++17 -fPIC -shared -DN=2 k.cc -Wl,--no-as-needed -o old.so
    g++ -std=c++17 -fPIC -shared -DN=5 k.cc -Wl,--no-as-needed -o new.so
    both_find 2 5 old.so new.so
}

@test "a source runs with the library that it was linked with" {
    libraries libw.so
    LD_LIBRARY_PATH=$PWD/old sides_find 2 5 k.c k.c --old-cflags '-Lold -lw' --new-cflags '-L new -lw'
    sides_find 2 5 k.c k.c --old-cflags old/libw.so --new-cflags "$PWD/new/libw.so"
    finds '5 5' k.c --cflags '-Wl,-L,new -lw' --code-offset 0,4
}

@test "a run path that leads to another build than the linked one is refused" {
    libraries libw.so
    exits 2 pmubench ab k.c --libs old/libw.so --new-libs "-Wl,-rpath,$PWD/new"
    finds 5 k.c --libs "-Lnew -lw -Wl,-rpath,$PWD/new:$PWD/old,-rpath-link,$PWD/old"
    local path
    for path in "-Wl,-rpath,/nowhere:$PWD/old" "-Wl,--rpath=$PWD/old" '-Xlinker -rpath -Xlinker old'; do
        exits 2 pmubench run k.c --libs "-Lnew -lw $path"
        contains "$stderr" "new/libw.so, but its -rpath leads to $PWD/old/libw.so"
    done
}

@test "a stub does not stand in for the library in a side's folder" {
    libraries libw.so.1
    mkdir stubs && shared -DN=1 value.c -Wl,-soname,libw.so.1 -o stubs/libw.so
    exits 2 pmubench ab k.c --old-libs -Lold --new-libs -Lnew --libs '-Lstubs -lw'
    contains "$stderr" 'give the path of the one to measure'
    finds 5 k.c --libs '-Lold new/libw.so.1'
}

@test "a side's own folders come before the common ones" {
    libraries libw.so
    sides_find 2 5 k.c --cflags -Lold --old-libs -lw --new-libs '-L new -lw'
    sides_find 2 5 k.c --libs '-Lold -lw' --new-libs -Wl,--library-path=new
    echo '#define N 2' >old/n.h
    echo '#define N 5' >new/n.h
    showing '#include <n.h>' N >header.c
    sides_find 2 5 header.c --cflags -Iold --new-cflags '-I new'
}

@test "a folder's name is not split or expanded as a run path would be" {
    libraries libw.so
    mv new 'at 12:30 $LIB'
    LD_LIBRARY_PATH=$PWD/old finds '5 5' k.c --cflags "'-Lat 12:30 \$LIB' -lw" --code-offset 0,4
    mkdir tmp:dir
    TMPDIR=$PWD/tmp:dir finds 2 k.c --cflags '-Lold -lw'
    TMPDIR=$PWD/tmp:dir exits 2 pmubench run k.c --cflags "'-Lat 12:30 \$LIB' -lw"
    contains "$stderr" "set TMPDIR to a folder whose path has no ':'"
}

@test "a kernel whose library is missing does not borrow another's" {
    libraries libw.so
    link_each -lw
    rm new/libw.so
    exits 3 pmubench run old/k.so new/k.so --name old,new "${COUNTED[@]}"
    contains "$stderr" 'cannot load kernel new'
    contains "$stderr" libw.so
    holds '[.rows[] | select(.value).benchmark] | unique == ["old"]'
}

@test "a library still finds the files beside it, and a clash in dlopen is refused" {
    needs_no_sanitizer # whose dlopen ignores the caller's run path
    libraries libw.so
    showing '#include <dlfcn.h>
        static int (*value)(void);
        void kernel_setup(void) { (value = dlsym(dlopen(PLUGIN, RTLD_NOW), "value"))(); }' \
        'value()' >k.c
    link_each -DPLUGIN='"libw.so"' -ldl
    finds '5 5' new/k.so new/k.so --name a,b
    exits 3 pmubench ab old/k.so new/k.so "${COUNTED[@]}" --gate page-faults
    contains "$stderr" 'dlopen would give it'
}

@test "the simulator has each kernel's own libraries and symbols" {
    needs_simulator
    libraries libjansson.so.4
    sed -i s/value/getpid/g value.c k.c
    shared -DN=2 value.c -o old/libjansson.so.4
    shared -DN=5 value.c -o new/libjansson.so.4
    link_each -l:libjansson.so.4
    exits 0 pmubench run old/k.so new/k.so --name old,new --size 2M -r 1 --variant StoreInit \
        -e sim.stores:u --format json
    holds '[.rows[] | select(.event == "sim.stores" and .phase == "main") | .value * .divisor | round]
        | .[1] - .[0] == 3'
}

ROUNDING='#include <fenv.h>
    static int upward(void) { volatile float a = 1; volatile long double b = 1;
        return (a + 1e-30f > 1) + (b + 1e-300L > 1); }'

@test "a floating-point mode stays with the kernel that set it, wherever it did" {
    showing "$ROUNDING" '1 + upward()' >plain.c
    local set='fesetround(FE_UPWARD);'
    showing "$ROUNDING __attribute__((constructor)) static void up(void) { $set }" '1 + upward()' >ctor.c
    showing "$ROUNDING void kernel_setup(void) { $set }" '1 + upward()' >setup.c
    showing "$ROUNDING static void once(void) { static int done; if (!done++) $set }" \
        '(once(), 1 + upward())' >self.c
    finds '3 1 3 1 3 1' ctor.c plain.c setup.c plain.c self.c plain.c --name a,b,c,d,e,f
    sides_find 1 3 plain.c ctor.c
    sides_find 3 1 setup.c plain.c
}

@test "a constructor's mode reaches every thread, and the simulator" {
    needs_two_cpus
    showing "$ROUNDING __attribute__((constructor)) static void up(void) { fesetround(FE_UPWARD); }" \
        'upward() == 2 ? 1 : (__builtin_trap(), 0)' >ctor.c
    exits 0 pmubench run ctor.c --threads 2 "${COUNTED[@]}"
    needs_simulator
    exits 0 pmubench run ctor.c --size 64K -r 1 --variant Warm -e sim.stores:u
}

@test "unmasked exceptions do not reach the harness" {
    needs_x86
    showing '__attribute__((constructor)) static void all(void) { __builtin_ia32_ldmxcsr(0); }' 2 >k.c
    finds '2 2' k.c k.c --name a,b
}

# apart SPOIL PROBE: PROBE is an x86 body that sets the zero flag if it finds the state clean.
apart() {
    local variant
    for variant in NoInit Warm; do
        exits 0 pmubench run --asm "$1" --asm "$2; jz 1f; ud2; 1:" --name spoil,probe \
            --size 4K --stride 4K -r 3 --variant $variant -e page-faults
    done
}

@test "flags and x87 state do not leak" {
    needs_x86
    apart 'std' 'pushfq; pop %rax; test $0x400, %eax'
    apart 'pushfq; orl $0x40000, (%rsp); popfq' 'pushfq; pop %rax; test $0x40000, %eax'
    apart 'pxor %mm0, %mm0' 'fxam; fnstsw; and $0x4500, %eax; cmp $0x4100, %eax'
    apart 'fld1' 'fnstsw; test %ax, %ax'
    # An exception that is left pending.
    apart 'fninit; push $0x37b; fldcw (%rsp); pop %rax; fld1; fldz; fdivrp' 'fwait; xor %eax, %eax'
}

@test "vector state does not leak" {
    grep -qw avx2 /proc/cpuinfo || skip 'needs AVX2'
    apart 'vpcmpeqd %ymm9, %ymm9, %ymm9' 'vextractf128 $1, %ymm9, %xmm0; vptest %xmm0, %xmm0'
    grep -qw avx512f /proc/cpuinfo || return 0
    apart 'vpternlogd $255, %zmm31, %zmm31, %zmm31; kxnorw %k7, %k7, %k7' \
        'vptestmd %zmm31, %zmm31, %k1; kortestw %k1, %k7'
}

commit() {
    git add -A
    git -c user.name=test -c user.email=test@example.com commit -qm change
}

# A repository, entered, in which the value was 2 and is now 5.
repository() {
    mkdir -p 'my repo'/{include,src}
    cd 'my repo' || return
    git init -q
    echo '#define N 2' >include/n.h
    printf '\2' >include/n.bin
    echo '.set n, 2' >include/n.inc
    echo 'int value(void) { return 2; }' >src/value.c
    showing '#include <n.h>' N >src/angle.c
    showing '#include "n.h"' N >src/quoted.c
    showing '' N >src/bare.c
    showing 'int value(void);' 'value()' >src/calls.c
}

change() {
    commit
    sed -i 's/2/5/; s/\x02/\x05/' include/n.* src/value.c
}

# at_head FILE OPTION...
at_head() {
    sides_find 2 5 "HEAD:$1" "$@"
}

@test "REV:path takes the revision's headers by every option and variable" {
    repository
    echo "'-I$PWD/include'" >options
    change
    ln -s "$PWD" ../alias
    local flags
    for flags in -Iinclude '-isystem include' '-idirafter include' "'-I$PWD/include'" \
        "'-Wp,-I,$PWD/include'" -I../alias/include "-I${PWD%/*}/alias/include" @options; do
        at_head src/angle.c --cflags "$flags"
    done
    at_head src/quoted.c --cflags '-iquote include'
    at_head src/bare.c --cflags '-include include/n.h'
    CPATH=/nowhere:$PWD/include at_head src/angle.c
    CC="${CC:-cc} '-I$PWD/include'" at_head src/angle.c
    mkdir build && cd build
    sides_find 2 5 HEAD:src/angle.c ../src/angle.c --cflags -I../include
}

@test "REV:path finds the top in a subfolder of a linked work tree's hook" {
    repository
    commit
    git worktree add -q ../linked && cd ../linked
    echo '#define N 5' >include/n.h
    cd src
    GIT_DIR=$(git rev-parse --absolute-git-dir) sides_find 2 5 HEAD:src/angle.c angle.c \
        --cflags -I../include
}

@test "REV:path takes the revision's files through links, absolute paths and the assembler" {
    repository
    ln -s include relative
    ln -s "$PWD/include" absolute
    showing "#include \"$PWD/include/n.h\"" N >src/absolute.c
    local data='extern const char data[]; asm(".pushsection .rodata; .hidden data; data: BYTE; .popsection");'
    showing "${data/BYTE/.incbin \\\"include/n.bin\\\"}" '*data' >src/incbin.c
    showing "${data/BYTE/.incbin \\\"$PWD/include/n.bin\\\"}" '*data' >src/far.c
    showing "${data/BYTE/.include \\\"include/n.inc\\\"; .byte n}" '*data' >src/include.c
    change
    mkdir build
    ln -s "$PWD/include/n.h" build/
    local name
    for name in relative absolute build; do at_head src/angle.c --cflags -I$name; done
    for name in absolute incbin far include; do at_head src/$name.c; done
}

@test "REV:path takes the revision's sources, objects and libraries" {
    repository
    build() {
        ${CC:-cc} -fPIC -c src/value.c
        ar rcs libstatic.a value.o
        shared value.o -o libshared.so
        shared src/calls.c -L. -lshared -Wl,-rpath,'$ORIGIN' -o k.so
    }
    build && change && build
    local flags
    for flags in src/value.c value.o '-L. -lstatic' "'-L$PWD' -lshared"; do
        at_head src/calls.c --cflags "$flags"
    done
    at_head k.so
}

@test "REV:path takes a submodule's files at the commit of that time" {
    repository
    (cd include && git init -q && commit)
    git -c protocol.file.allow=always submodule add -q ./include
    change
    (cd include && commit)
    at_head src/angle.c --cflags -Iinclude

    (cd include && rm -rf .git && git init -q && commit)
    exits 2 pmubench ab HEAD:src/angle.c src/angle.c --cflags -Iinclude "${COUNTED[@]}"
    contains "$stderr" 'git fetch in the submodule'
}

@test "REV:path lacks files that came later, and names the untracked ones that it uses" {
    repository
    commit
    echo '#define N 5' >src/n.h
    git add src/n.h
    at_head src/quoted.c --cflags -Iinclude
    sides_find 2 5 HEAD:src/quoted.c :src/quoted.c --cflags -Iinclude

    mkdir build
    echo '#define N 3' >build/n.h
    local before
    before=$(git status --porcelain)
    sides_find 3 5 HEAD:src/quoted.c src/quoted.c --cflags -Ibuild
    contains "$stderr" 'git does not track them: build/n.h'
    equals "$(git status --porcelain)" "$before"
}

@test "REV:path does not take the work tree's build of a library unasked" {
    repository
    commit
    mkdir build
    echo 'int built;' | cc -fPIC -xc -c - -o build/more.o
    exits 2 pmubench ab HEAD:src/angle.c src/angle.c --cflags '-Iinclude build/more.o' "${COUNTED[@]}"
    contains "$stderr" 'build/more.o as it is built now'
    exits 0 pmubench ab HEAD:src/angle.c src/angle.c --cflags -Iinclude "${COUNTED[@]}" \
        --old-cflags build/more.o --new-cflags build/more.o --gate page-faults
}

@test "REV:path is refused if a changed file reaches it by a way round" {
    repository
    change
    mkdir ../outside
    ln -s "$PWD/include/n.h" ../outside/
    exits 2 pmubench ab HEAD:src/angle.c src/angle.c --cflags -I../outside "${COUNTED[@]}"
    contains "$stderr" 'would take include/n.h from the work tree'
}

@test "LD_LIBRARY_PATH does not give both sides one build of a library" {
    for side in a b; do
        mkdir $side
        echo "int which(void) { return '$side'; }" | cc -fPIC -shared -xc - -o $side/libw.so
        # shellcheck disable=SC2016 # the loader expands it
        echo 'int which(void); void kernel(char *at) { *at = which(); }' |
            cc -fPIC -shared -xc - -L$side -lw -Wl,--enable-new-dtags,-rpath,'$ORIGIN' -o $side/k.so
    done
    local job=(pmubench ab a/k.so b/k.so "${COUNTED[@]}" --gate page-faults)
    LD_LIBRARY_PATH=$PWD exits 0 "${job[@]}"
    for side in a b; do
        LD_LIBRARY_PATH=$PWD/$side exits 3 "${job[@]}"
        contains "$stderr" "$side/libw.so in place of its own"
    done
}
