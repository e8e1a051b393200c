# What the tests on the emulated PMU load. tests/README.md describes it.

# shellcheck source=../cli/helpers.bash
. "${BASH_SOURCE[0]%/*}/../cli/helpers.bash"

export GUEST_OUT=$BATS_FILE_TMPDIR/out
# Linux signs every return address where it can, which QEMU 7 is very slow at.
export SVE_CPU=max,pauth=off

# Where the guest cannot be set up, every test of the file reports a skip.
setup() {
    [[ ! -e $BATS_FILE_TMPDIR/no-guest ]] || skip "$(tail -n 1 "$BATS_FILE_TMPDIR/no-guest")"
    cd "$BATS_TEST_TMPDIR" || return
}

# scripts/guest, for setup_file.
guest() {
    local code=0 log=$BATS_FILE_TMPDIR/guest.log
    [[ ! -e $BATS_FILE_TMPDIR/no-guest ]] || return 0
    "$PMUBENCH_SRC/scripts/guest" "$@" 2>"$log" || code=$?
    cat "$log" >&2
    if ((code == 77)); then
        mv "$log" "$BATS_FILE_TMPDIR/no-guest"
        return 0
    fi
    return "$code"
}

guest_cc() {
    guest --cc "$@"
}

# boot [OPTION...] <SCRIPT, in which `record NAME COMMAND...` keeps a command's outputs and status.
boot() {
    local script=$BATS_FILE_TMPDIR/script
    cat >"$script" <<'END'
record() {
    record=/work/out/$1
    shift
    "$@" >"$record.stdout" 2>"$record.stderr" && echo 0 >"$record.status" ||
        echo $? >"$record.status"
}
set -e
END
    cat >>"$script"
    guest --out "$GUEST_OUT" "$@" --script "$script"
}

recorded() {
    cat "$GUEST_OUT/$1.stdout"
    cat "$GUEST_OUT/$1.stderr" >&2
    return "$(cat "$GUEST_OUT/$1.status")"
}

# replay STATUS NAME: like `exits`, for a recorded command.
replay() {
    [[ -e $GUEST_OUT/$2.status ]] || fail "nothing was recorded as $2" || return
    exits "$1" recorded "$2"
}
