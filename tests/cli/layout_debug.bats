#!/usr/bin/env bats
# Debug information is read however it is stored, or a note says why not.
load helpers
load layout

# build FLAGS...: old/app calls its helper, and new/app inlines it.
build() {
    needs_toolchain gcc -g "$@"
    needs_perf_event
    mkdir -p old new
    (cd old && gcc -O2 -g "$@" "$SOURCES/inlining.c" -o app)
    (cd new && gcc -O2 -g "$@" -DHELPER=IN "$SOURCES/inlining.c" -o app)
}

sample() {
    exits 0 pmubench layout old/app new/app -e page-faults:u -r 2 --format json --
}

is_read() {
    sample
    holds '.functions[] | select(.name == "helper") | .judged.as == "with-copies" and .judged.cost >= 200 and
        (.source | endswith("/layout/inlining.c"))'
    holds 'all(.notes[]?; .code | IN("stripped", "debug-info", "no-inline-records") | not)'
}

# is_refused CAUSE
is_refused() {
    sample
    holds 'all(.functions[]; .judged.as != "with-copies")'
    contains "$stderr" "$1"
    equals "$(grep -F -- "$1" <<<"$stderr" | grep -c new/)" 1
    lacks "$stderr" "with -g"
}

separate() {
    for side in old new; do
        (cd $side && objcopy --only-keep-debug "$@" app app.debug && objcopy --strip-all --add-gnu-debuglink=app.debug app)
    done
}

@test "compressed sections" {
    for packing in zlib zlib-gnu; do
        build -Wl,--compress-debug-sections=$packing
        is_read
    done
}

@test "zstd is read, or the note has a remedy that works" {
    build -Wl,--compress-debug-sections=zstd
    sample
    if [[ $stderr == *zstd* ]]; then
        is_refused "is compressed with zstd, which elfutils"
        contains "$stderr" "objcopy --decompress-debug-sections"
        objcopy --decompress-debug-sections old/app
        objcopy --decompress-debug-sections new/app
    fi
    is_read
}

@test "MiniDebugInfo is named as not read" {
    build
    echo symbols >symbols.xz
    objcopy --strip-all --add-section .gnu_debugdata=symbols.xz new/app
    exits 0 pmubench layout new/app
    contains "$stderr" "does not read its MiniDebugInfo"
}

@test "a damaged compressed section is named" {
    build -Wl,--compress-debug-sections=zlib
    local offset
    offset=$(readelf -SW new/app | sed -n 's/.* \.debug_info *PROGBITS *[0-9a-f]* \([0-9a-f]*\) .*/\1/p')
    printf XXXX | dd of=new/app bs=1 seek=$((16#$offset + 24)) conv=notrunc status=none
    is_refused ".debug_info is compressed with zlib, and damaged"
}

@test "a debug file, by build id or by checksum, and never a stale one" {
    for id in sha1 none; do
        build -Wl,--build-id=$id
        separate --compress-debug-sections
        is_read
        cp old/app.debug new/app.debug
        is_refused "new/app.debug is from another build"
        holds '.binaries[1] | .stripped and (.dwarf | not)'
        rm new/app.debug
        is_refused "its debug file app.debug is neither beside it"
    done
}

@test "a debug file beside the target of a symbolic link" {
    build
    separate
    mkdir new/.debug
    mv new/app.debug new/.debug
    ln -s new/app link
    exits 0 pmubench layout link --format json
    holds '.binaries[0] | .dwarf and (.stripped | not)'
}

@test "an installed debug file is found by build id" {
    local library id
    library=$(ldd "$(type -P true)" | awk '/libc\.so/ { print $3 }')
    id=$(readelf -n "$library" | awk '/Build ID/ { print $3 }')
    [[ -e /usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug ]] || skip "the C library's debug symbols are not installed"
    exits 0 pmubench layout "$library" --format json
    holds 'any(.functions[]; .name == "_int_malloc" and (.source | endswith("malloc.c")))'
}

@test "split DWARF, also in a folder that was moved" {
    for version in 4 5; do
        build -gsplit-dwarf -gdwarf-$version
        is_read
        mkdir $version
        mv old new $version
        cd $version
        is_read
        rm new/*.dwo
        is_refused ".dwo is missing"
    done
}

@test "a .dwo file of another build is not used" {
    build -gsplit-dwarf
    cp old/*.dwo new
    is_refused ".dwo is from another build"
}

@test "a DWARF package is read, or the note names the elfutils that would" {
    needs dwp
    build -gsplit-dwarf -gdwarf-4
    (cd new && dwp -o app.dwp ./*.dwo && rm ./*.dwo)
    sample
    if [[ $stderr =~ elfutils\ 0\.(1[0-8][0-9]|190)\ cannot ]]; then
        is_refused "use elfutils 0.191"
    else
        is_read
    fi
}

@test "what dwz moved to a shared file" {
    needs dwz
    for flag in --relative --dwarf-5; do
        build
        dwz --relative $flag -m shared.debug old/app new/app
        is_read
        cp old/app shared.debug
        is_refused "shared.debug, which is from another build"
    done
}
