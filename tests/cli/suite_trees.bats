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

@test "the system's program or library never stands in for the project's" {
    program
    mkdir out ../system
    echo 'int part(void) { return 0; }' >out/part.c
    cc -shared -fPIC out/part.c -o ../system/libpart.so
    export LD_LIBRARY_PATH=$BATS_TEST_TMPDIR/system
    sed -i 's|; make|; cc -shared -fPIC out/part.c -o out/libpart.so; cc prog.c -o out/true; \\\n cc prog.c -o prog -Lout -Wl,--no-as-needed -lpart|' pmubench.ini
    section told 'stat = -e page-faults env LD_LIBRARY_PATH=out ./prog'
    section system 'stat = true'
    section link "run = --call 'n' --libs -lpart"
    commit
    against 3 HEAD
    equals "$(outcomes)" 'prog=failed told=unchanged system=failed link=failed'
    contains "$stderr" "./prog would load $LD_LIBRARY_PATH/libpart.so"
    contains "$stderr" 'with env LD_LIBRARY_PATH=./out'
    contains "$stderr" 'write ./out/true'
    contains "$stderr" 'write ./out/libpart.so, or add -L./out'
}

# The build makes out/tool and out/libpart.so, and ../system has both. prog has no run path.
namesakes() {
    program
    mkdir out ../system
    echo 'int part(void) { return 0; }' >out/part.c
    cc -shared -fPIC -Dpart=old_part out/part.c -o ../system/libpart.so
    cc prog.c -o ../system/user -L../system -Wl,--no-as-needed -lpart
    printf '#!/bin/sh\n' >../system/tool
    chmod +x ../system/tool
    export LD_LIBRARY_PATH=$BATS_TEST_TMPDIR/system PATH=$PATH:$BATS_TEST_TMPDIR/system
    printf '#include <dlfcn.h>\nint main(void) { return !dlopen("libpart.so", RTLD_NOW); }\n' >opener.c
    cat >Makefile <<'END'
prog:
	cc -shared -fPIC out/part.c -o out/libpart.so
	mkdir out/installed && cp out/libpart.so out/installed
	cc prog.c -o out/tool
	cc opener.c -o opener -ldl
	cc prog.c -o prog -Lout -Wl,--no-as-needed -lpart
END
    sed -i '/^.prog/,$d' pmubench.ini
}

@test "nor do they in a script, a pipeline or a wrapper" {
    namesakes
    printf '#!/usr/bin/env tool\n' >script
    chmod +x script
    section wrapped "stat = --prepare 'LD_LIBRARY_PATH=out ./prog' env ./prog"
    section opened 'stat = ./opener'
    section bystander 'stat = user'
    section script 'stat = ./script'
    section pipeline "stat = --shell 'until tool; do :; done | out/tool'"
    commit
    against 3 HEAD
    equals "$(outcomes)" 'wrapped=failed opened=failed bystander=failed script=failed pipeline=failed'
    holds ".suite[:3][].reason | contains(\"would load $LD_LIBRARY_PATH/libpart.so\")"
    holds '.suite[3:][].reason | contains("write ./out/tool")'
    exits 3 pmubench suite --benchmark pipeline
    contains "$stderr" 'write ./out/tool'
}

@test "nor in a script that sets its own PATH" {
    namesakes
    mkdir ../other
    cc -O1 prog.c -o ../other/tool
    printf '%s\n' '#!/bin/sh' "PATH=$BATS_TEST_TMPDIR/other:\$PATH" tool >script
    chmod +x script
    section script 'stat = ./script'
    commit
    against 3 HEAD
    contains "$stderr" "'tool' would run $BATS_TEST_TMPDIR/other/tool"
}

@test "nor where env clears or replaces the environment" {
    namesakes
    # One of this letter's bytes is a line break in Latin-1.
    local other=$BATS_TEST_TMPDIR/Å
    cp -r ../system "$other"
    cc -O1 prog.c -o "$other/tool"
    printf '%s\n' '#!/bin/sh' "env -u HOME - PATH='$other' tool" >script
    chmod +x script
    section cleared "stat = env -i LD_LIBRARY_PATH='$other' ./prog"
    section full "stat = $(command -v env) -iC . LD_LIBRARY_PATH='$other' ./opener"
    section split "stat = env -S 'LD_LIBRARY_PATH=$other ./prog'"
    section script 'stat = ./script'
    commit
    against 3 HEAD
    equals "$(outcomes)" 'cleared=failed full=failed split=failed script=failed'
    holds ".suite[:3][].reason | contains(\"would load $other/libpart.so\")"
    holds ".suite[3].reason | contains(\"'tool' would run $other/tool\")"
}

@test "a command that says which copy it means is measured" {
    namesakes
    section path "stat = -e page-faults --shell 'PATH=out:\$PATH; tool'"
    section prepared "stat = -e page-faults --prepare 'tool; ./prog' out/tool prog"
    section installed 'stat = -e page-faults env LD_LIBRARY_PATH=out/installed ./prog'
    section cleared 'stat = -e page-faults env -i PATH=out LD_LIBRARY_PATH=out tool'
    section beside "stat = -e page-faults --shell 'user && $LD_LIBRARY_PATH/tool && out/tool'"
    commit
    pages 2500
    against 1 HEAD
    equals "$(outcomes)" \
        'path=regressed prepared=regressed installed=regressed cleared=regressed beside=regressed'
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
