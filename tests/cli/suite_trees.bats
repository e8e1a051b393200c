#!/usr/bin/env bats
# What each side of a suite is built from, and the cache that keeps it.
load helpers
load suite

@test "the checkout and .git stay as they were, and builds are kept" {
    program
    sed -i "s|; make|; cd $PWD \&\& make; echo chatter|; s|\./prog|--prepare 'touch $PWD/x' $PWD/prog|" \
        pmubench.ini
    commit
    pages 1500
    touch -d tomorrow prog.c # so that git would refresh its index
    local before
    before=$(snapshot)
    against 1 HEAD
    lacks "$output$stderr" chatter
    against 1 HEAD
    equals "$(builds)" 2
    equals "$(awk '{ print length }' "$BUILDS" | uniq | wc -l)" 1
    CFLAGS=-O1 exits 0 pmubench suite -r 1
    equals "$(builds)" 3
    equals "$(snapshot)" "$before"
}

@test "stale products never stand in for a build" {
    program
    printf 'pages.h: count\n\techo "#define PAGES `cat count`" >$@\n' >>Makefile
    rm pages.h
    echo 500 >count
    commit
    make -s
    echo 1500 >count
    touch -d tomorrow pages.h prog.o prog
    against 1 HEAD
    sed -i /^build/d pmubench.ini
    against 3 HEAD
    contains "$stderr" 'build = make'
}

@test "products that were committed are made again" {
    program
    echo '#define PAGES 500' >pages.in
    printf 'pages.h: pages.in\n\tcp $< $@\n' >>Makefile
    make
    commit
    echo '#define PAGES 1000' >pages.in
    against 1 HEAD
    git checkout -q pages.in
    sed -i 's/PAGES/(2 * &)/' prog.c
    commit
    against 1 HEAD~
}

@test "a side borrows scripts and data, but no sources" {
    program
    echo '*.big' >.gitignore
    echo one >tracked.txt
    commit
    mkdir bench
    printf '#!/bin/sh\nexec ./prog bench/data.big\n' >bench/go.sh
    chmod +x bench/go.sh
    echo two | tee bench/data.big extra.c >tracked.txt
    section script 'stat = -e page-faults bench/go.sh'
    section source 'stat = -e page-faults ./prog extra.c'
    section edited 'stat = -e page-faults ./prog tracked.txt'
    pages 1500
    against 1 HEAD
    equals "$(outcomes)" 'prog=regressed script=regressed source=new edited=regressed'
    contains "$stderr" 'borrows bench/go.sh, bench/data.big from the checkout'
    contains "$stderr" 'edited: tracked.txt differs between the sides'
    # The old side gets the script as it is now, and not the one that it was lent.
    printf '#!/bin/sh\nexit 0\n' >bench/go.sh
    exits 0 pmubench suite --against HEAD -r 24 --benchmark script --format json
    equals "$(outcomes)" script=unchanged
}

@test "a script that may be the code under test is not borrowed" {
    echo true >old.sh
    section tool 'stat = sh old.sh'
    commit
    mv old.sh new.sh
    sed -i s/old/new/ pmubench.ini
    against 3 HEAD
    equals "$(outcomes)" tool=old-failed
    contains "$stderr" 'may be its old.sh under a new name'
}

@test "a benchmark that would measure one file for both sides is refused" {
    program
    sed -i "s|; make|; make; cp prog true; cp prog $BATS_TEST_TMPDIR/shared|" pmubench.ini
    section outside "stat = $BATS_TEST_TMPDIR/shared"
    section system 'stat = true'
    commit
    against 3 HEAD
    equals "$(outcomes)" 'prog=unchanged outside=failed system=failed'
    contains "$stderr" 'outside the project'
    contains "$stderr" 'write ./true'
}

@test "a sparse checkout is built whole" {
    program
    mkdir extra && mv pages.h extra
    printf 'prog: prog.c\n\tcc -Iextra prog.c -o prog\n' >Makefile
    commit
    (cd extra && pages 2500) && commit
    git sparse-checkout set --cone --sparse-index other
    [[ ! -e extra ]]
    local before
    before=$(snapshot | grep -v objects/) # git touches its trees whenever it expands such an index
    against 1 HEAD~
    equals "$(snapshot | grep -v objects/)" "$before"
    against 0 HEAD
    git checkout -q HEAD~
    against 0 HEAD
}

@test "so is a submodule that is not checked out" {
    program
    mkdir ../part && mv pages.h ../part
    (cd ../part && git init -q && commit)
    git -c protocol.file.allow=always submodule -q add ../part part
    printf 'prog: prog.c\n\tcc -Ipart prog.c -o prog\n' >Makefile
    commit
    (cd part && pages 2500 && commit) && commit
    git submodule -q deinit part
    against 1 HEAD~
}

@test "core.autocrlf gives neither side other line ends than the commit's" {
    program
    echo line | tee made.txt >cloned.txt
    section ends "stat = -e page-faults --shell 'grep -qx line made.txt && grep -qx line cloned.txt'"
    commit
    git config core.autocrlf true
    rm cloned.txt && git checkout -q cloned.txt
    equals "$(<cloned.txt)" $'line\r'
    against 0 HEAD
    equals "$(outcomes)" 'prog=unchanged ends=unchanged'
    git config core.autocrlf input
    against 0 HEAD
}

@test "a path into the checkout is known with an escaped space, and through a link" {
    mkdir '../my project' && cd '../my project' && git init -q && ln -s 'my project' ../link
    program
    mkdir include && mv pages.h include
    # shellcheck disable=SC2016 # make expands it.
    printf 'prog: prog.c\n\ttest ! -e generated && cc $(CPPFLAGS) prog.c -o prog\n' >Makefile
    commit
    (cd include && pages 2500)
    export CPPFLAGS="-I${PWD// /\\ }/include"
    cd ../link
    echo "srcdir = $PWD" >generated
    against 1 HEAD
}

@test "a suite in a subfolder builds its submodules, and reaches what lies beside the checkout" {
    git init -q ../library
    (cd ../library && pages 500 && commit)
    mkdir sub
    git -c protocol.file.allow=always submodule -q add ../library library
    cd sub
    program
    echo '#include "../library/pages.h"' >pages.h
    touch ../../beside.txt
    sed -i 's|\./prog|./prog ../../beside.txt|' pmubench.ini
    commit
    (cd ../library && pages 1500)
    mkdir deeper && cd deeper
    against 1 HEAD
    cd ../..
    XDG_CACHE_HOME=$PWD/.cache against 1 HEAD sub/pmubench.ini
}

@test "a revision that is not there gets the remedy" {
    program
    against 2 HEAD
    contains "$stderr" 'nothing has been committed'
    commit && pages 501 && commit
    git clone -q --depth 1 "file://$PWD" ../shallow
    cd ../shallow
    against 2 HEAD~1
    contains "$stderr" 'git fetch --unshallow'
    [[ ! -e $BUILDS ]]
}

@test "a build that was killed is not used, and two runs at once do not share one" {
    program
    sed -i "s|; make|; make; while test -e $BATS_TEST_TMPDIR/hold; do sleep 0.05; done|" pmubench.ini
    commit
    touch ../hold
    local before pid
    before=$(snapshot)
    pmubench suite -r 1 >/dev/null 2>&1 3>&- &
    pid=$!
    eventually test -s "$BUILDS"
    pmubench suite -r 1 >/dev/null 2>&1 3>&- &
    eventually awk 'END { exit NR < 2 }' "$BUILDS"
    kill -KILL $pid
    rm ../hold
    wait $!
    equals "$(sort -u "$BUILDS" | wc -l)" 2
    exits 0 pmubench suite -r 1
    equals "$(builds)" 3
    equals "$(snapshot)" "$before"
}

@test "the cache is bounded, and a tree that a benchmark has changed is built again" {
    program
    commit
    exits 0 pmubench suite -r 1
    pages 501
    PMUBENCH_CACHE_SIZE=1K exits 0 pmubench suite -r 1
    equals "$(find ../cache -name prog | wc -l)" 1
    echo spoilt >"$(find ../cache -name prog)"
    exits 0 pmubench suite -r 1
    equals "$(builds)" 3
}
