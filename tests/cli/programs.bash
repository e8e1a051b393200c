# What the tests of `stat` and `ab --cmd` share.

export WORKLOAD=$PMUBENCH_BUILD/tests/tools/workload
export MARKED=$PMUBENCH_BUILD/tests/tools/marked
export HUGE_TEXT=-Wl,-z,max-page-size=0x200000,-z,common-page-size=0x200000,-z,separate-code

# row BENCHMARK EVENT [MODE]: a jq filter for that row of all threads.
row() {
    echo ".rows[] | select(.benchmark == \"$1\" and .event == \"$2\" and .thread == null" \
        "${3:+and .mode == \"$3\"})"
}

needs_2m_pages() {
    needs_huge_pages
    (($(getconf PAGESIZE) == 4096)) || skip 'huge pages are not 2 MiB here'
}

# build_workload OUTPUT FLAG...
build_workload() {
    cc -O2 -pthread -o "$@" "$PMUBENCH_SRC/tests/tools/workload.c"
}

# appears FILE: waits until it holds something.
appears() {
    for _ in {1..600}; do
        [[ ! -s $1 ]] || return 0
        sleep 0.05
    done
    fail "$1 never appeared"
}

# gone FILE...: no process has an id that is in them.
gone() {
    local file
    for file; do
        [[ ! -e /proc/$(<"$file") ]] || fail "process $(<"$file") of $file is still there" || return
    done
}
