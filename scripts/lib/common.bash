# What the shell scripts share.

source_dir=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
build_dir=${PMUBENCH_BUILD:-$source_dir/build}

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

# die STATUS MESSAGE
die() {
    say "${@:2}"
    exit "$1"
}

# Prints the calling script's opening comment.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# packages_for PURPOSE...: a purpose that ends in -x86_64 or -aarch64 is for that kind of machine.
packages_for() {
    awk -v wanted=" $* " -v here="-$(uname -m)$" '{ sub(here, "", $1) }
        NF && index(wanted, " " $1 " ") && !seen[$2]++ { print $2 }' \
        "$source_dir/scripts/packages.txt"
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    local log status=0
    log=$("$@" 2>&1) || status=$?
    ((status == 0)) || printf '%s\n' "$log" >&2
    return "$status"
}

# configure_in FOLDER ARGUMENT...: does nothing if the folder has those arguments already.
configure_in() {
    local folder=$1
    shift
    if [[ ! -x $source_dir/configure ]]; then
        quietly autoreconf --install "$source_dir" || return
    fi
    mkdir -p "$folder"
    if [[ ! -f $folder/Makefile || $(cat "$folder/configured" 2>/dev/null) != "$*" ]]; then
        [[ ! -f $folder/Makefile ]] || quietly make -C "$folder" mostlyclean
        # By a relative path, since configure refuses an absolute one that holds a space.
        (cd "$folder" && quietly "$(realpath --relative-to=. "$source_dir")/configure" "$@") || return
        printf '%s' "$*" >"$folder/configured"
    fi
}

# make_in FOLDER ARGUMENT...: the Makefile is remade first and alone, since configure can overwrite
# the descriptors of a parallel make's job server.
make_in() {
    quietly make -C "$1" Makefile &&
        make --no-print-directory -j"$(nproc)" -C "$@"
}

# Leaves a build folder as its owner configured it.
ensure_configured() {
    [[ -f $build_dir/Makefile ]] || configure_in "$build_dir"
}

# has_condition NAME STATUS: whether the built pmubench's doctor gives the condition that status.
has_condition() {
    local report
    report=$("$build_dir/pmubench" doctor -e page-faults -r 1 2>/dev/null) || :
    grep -Eq "^$1 +$2 " <<<"$report"
}

ensure_simulator_guest() {
    has_condition simulator ok || "$build_dir/pmubench" fetch-guest >&2
}

# tally FOLDER...: sums up what `make check` left in those build folders.
tally() {
    find "${@/%//tests}" -name '*.trs' -exec cat {} + | awk '
        $1 == ":test-result:" { count[$2 == "PASS" || $2 == "SKIP" ? $2 : "FAIL"]++ }
        END { printf "%d passed, %d failed, %d skipped\n", count["PASS"], count["FAIL"], count["SKIP"] }'
}

# shellcheck disable=SC2034 # For the sanitized tests and for the fuzzers.
sanitize_flags='-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all'
