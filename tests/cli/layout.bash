# Builds the programs in tests/fixtures/layout, and asks about their layouts.

SOURCES=$PMUBENCH_SRC/tests/fixtures/layout

# Skips unless this compiler, with these flags, can link a program.
needs_toolchain() {
    echo 'int main(void) { return 0; }' | "$@" -x c - -o probe 2>/dev/null || skip "cannot build with: $*"
}

# build_placement FOLDER PAD [SED-SCRIPT]
build_placement() {
    mkdir "$1"
    sed "${3:-}" "$SOURCES/placement.c" >"$1/placement.c"
    # gcc 14 aligns a short loop whatever the flags say.
    (cd "$1" && gcc -O2 -g -DPAD="$2" -fno-toplevel-reorder -fno-tree-vectorize \
        -falign-functions=1 -falign-loops=1 -falign-jumps=1 -S placement.c &&
        sed -i '/^hot:/,/\.size/{/p2align/d}' placement.s && gcc placement.s -o app)
}

# build_namesakes FOLDER COMPILER FLAGS...: copies the tree there, and builds it by absolute paths.
build_namesakes() {
    local tree=$PWD/$1
    shift
    mkdir -p "$tree"
    cp -r --no-preserve=mode "$SOURCES"/{one,two,namesakes.c} "$tree"
    (cd "$tree" && "$@" -O2 "$tree"/{namesakes.c,one/util.c,two/util.c} -o app)
}

# The sorted statuses of the functions in $output whose names match, as "name=status ...".
statuses() {
    # shellcheck disable=SC2154 # bats sets it
    jq -r --arg names "$1" \
        '[.functions[] | select(.name | test($names)) | "\(.name)=\(.status)"] | sort | join(" ")' <<<"$output"
}
