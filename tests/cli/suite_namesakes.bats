#!/usr/bin/env bats
# A suite never measures another copy of a program or library in place of each side's own.
load helpers
load suite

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
    section elsewhere "run = --call 'n' --cflags -Iout --libs '-L. -l part'"
    commit
    LIBRARY_PATH=$LD_LIBRARY_PATH against 3 HEAD
    equals "$(outcomes)" 'prog=failed told=unchanged system=failed link=failed elsewhere=failed'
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
    PMUBENCH_BUILD_CACHE=$BATS_TEST_TMPDIR/os=linux against 3 HEAD
    equals "$(outcomes)" 'cleared=failed full=failed split=failed script=failed'
    holds ".suite[:3][].reason | contains(\"would load $other/libpart.so\")"
    holds ".suite[3].reason | contains(\"'tool' would run $other/tool\")"
}

@test "nor for a soname that has no link, or a script in bin" {
    namesakes
    cc -shared -fPIC out/part.c -o ../system/libpart.so.1
    sed -i 's|-shared|& -Wl,-soname,libpart.so.1|' Makefile
    mkdir bin && cp ../system/tool bin/script && cp ../system/tool ../system/script
    section soname 'stat = env LD_LIBRARY_PATH=out:'"$LD_LIBRARY_PATH"' ./prog'
    section script 'stat = script'
    commit
    against 3 HEAD
    equals "$(outcomes)" 'soname=failed script=failed'
    contains "$stderr" 'have the build link libpart.so.1 to ./out/libpart.so'
    contains "$stderr" 'write ./bin/script'
}

# ../system/interpreter opens $MODULE, and ../system/linked has the library before it does.
@test "nor where an interpreter opens a module by its full path, or has it loaded already" {
    namesakes
    sed 's/"libpart.so"/getenv("MODULE")/; 1a #include <stdlib.h>' opener.c >../interpreter.c
    cc ../interpreter.c -o ../system/interpreter -ldl
    cc ../interpreter.c -o ../system/linked -ldl -L../system -Wl,--no-as-needed -lpart
    section full "stat = --shell 'out/tool && interpreter'"
    section loaded "stat = --shell 'out/tool && MODULE=libpart.so linked'"
    section both "stat = -e page-faults --shell 'interpreter && MODULE=out/libpart.so interpreter'"
    section named "stat = -e page-faults env MODULE=$LD_LIBRARY_PATH/libpart.so interpreter"
    commit
    MODULE=$LD_LIBRARY_PATH/libpart.so against 3 HEAD
    equals "$(outcomes)" 'full=failed loaded=failed both=unchanged named=unchanged'
    holds ".suite[0].reason | contains(\"would use $LD_LIBRARY_PATH/libpart.so for every\")"
    holds '.suite[1].reason | contains("dlopen would load")'
}

@test "nor does the checkout's own build, where a script leads there" {
    program
    echo "$PWD/prog" >script
    section script 'stat = -e page-faults sh script'
    commit
    pages 2500
    make -s
    against 3 HEAD --benchmark script
    contains "$stderr" "would use $PWD/prog for every revision"
}

@test "a mock or a wrapper of a system program is no namesake" {
    program
    mkdir -p bin tests/bin
    printf '#!/bin/sh\nexit 1\n' >tests/bin/uname
    printf '#!/bin/sh\nexec nice "$@"\n' >bin/nice
    chmod +x bin/nice tests/bin/uname
    section mock "stat = -e page-faults --shell 'uname && ./prog'"
    section wrapper 'stat = -e page-faults bin/nice ./prog'
    commit
    pages 2500
    against 1 HEAD
    equals "$(outcomes)" 'prog=regressed mock=regressed wrapper=regressed'
}

@test "a cache that PATH cannot name is refused" {
    program
    commit
    PMUBENCH_BUILD_CACHE=$BATS_TEST_TMPDIR/12:30 exits 2 pmubench suite --against HEAD
    contains "$stderr" "set PMUBENCH_BUILD_CACHE to a folder whose path has no ':'"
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
