# What the tests of suites share. Their verdicts rest on exact counts of page faults.

# shellcheck disable=SC2034
FAULTS='--variant NoInit --size 64K -e page-faults'

# Starts each test in an empty repository, with a cache of its own.
setup() {
    needs git make
    needs_perf_event
    export XDG_CACHE_HOME=$BATS_TEST_TMPDIR/cache BUILDS=$BATS_TEST_TMPDIR/builds.log
    export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=test GIT_COMMITTER_NAME=test
    export GIT_AUTHOR_EMAIL=test@example.org GIT_COMMITTER_EMAIL=test@example.org
    unset MAKEFLAGS MAKELEVEL
    mkdir "$BATS_TEST_TMPDIR/project" && cd "$BATS_TEST_TMPDIR/project" && git init -q -b main
}

commit() {
    git add -A && git commit -q -m "${1:-change}"
}

# pages N: has the program touch that many pages.
pages() {
    echo "#define PAGES $1" >pages.h
}

# A program that touches PAGES pages, and fails unless it can read the files that it is given.
program() {
    pages 500
    cat >prog.c <<'END'
#include "pages.h"
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    size_t page = getpagesize();
    volatile char *bytes = mmap(0, PAGES * page, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)bytes, PAGES * page, MADV_NOHUGEPAGE);
    for (int i = 0; i < PAGES; i++)
        bytes[i * page] = 1;
    while (--argc)
        if (!fopen(argv[argc], "r"))
            return perror(argv[argc]), 1;
    return 0;
}
END
    printf 'prog: prog.o\nprog.o: prog.c pages.h\n' >Makefile
    printf '%s\n' '[suite]' "build = echo \$PWD >>$BUILDS; make" 'gate = page-faults:u' \
        'threshold = 20%' '[prog]' 'stat = -e page-faults ./prog' >pmubench.ini
}

# section NAME LINE...
section() {
    printf '%s\n' "[$1]" "${@:2}" >>pmubench.ini
}

# against STATUS REV [OPTION...]
against() {
    exits "$1" pmubench suite --against "$2" -r 24 --format json "${@:3}"
}

outcomes() {
    # shellcheck disable=SC2154 # bats sets it
    jq -r '[.suite[] | "\(.name)=\(.outcome)"] | join(" ")' <<<"$output"
}

builds() {
    wc -l <"$BUILDS"
}

# Every file of the checkout and of .git, with its time.
snapshot() {
    find . -printf '%p %s %T@ %C@\n' | sort
}
