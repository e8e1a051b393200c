#!/usr/bin/env bats
# `run --simulate` when a part is missing, the input is bad, or the guest fails.
# shellcheck disable=SC2016 # jq is full of dollars.
load helpers
load simulate

QUICK=(--size 16K -r 1 --variant NoInit -e sim.stores:u)
STORES_RIGHT='main("sim.stores"; "user").value == 1'

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs_simulator
    mkdir tmp
    export TMPDIR=$PWD/tmp
    # A QEMU that leaves its process id and its arguments behind.
    local qemu
    qemu=qemu-system-$(uname -m)
    mkdir bin
    printf '#!/bin/sh\necho $$ >>"%s"\necho "$*" >>"%s"\nexec "%s" "$@"\n' \
        "$PWD/pids" "$PWD/commands" "$(type -P "$qemu")" >"bin/$qemu"
    chmod +x "bin/$qemu"
}

teardown() {
    [[ -z ${running-} ]] || kill -KILL "$running" 2>/dev/null || true
}

# Snapshots are made for one QEMU, so this one gets a cache of its own.
watch_qemu() {
    mkdir -p cache/pmubench/simulator
    ln -s "$SIM_KERNEL" cache/pmubench/simulator/
    export PATH=$PWD/bin:$PATH XDG_CACHE_HOME=$PWD/cache
}

nothing_left() {
    local pid
    while read -r pid; do
        eventually has_ended "$pid"
    done <pids
    equals "$(ls -A tmp)" ''
    equals "$(find cache -type f ! -name '*.snapshot')" ''
}

# signal_when PATTERN SIGNAL: once QEMU has such arguments. Leaves the exit status in $status.
signal_when() {
    watch_qemu
    c_kernel hang 'while (SIMULATED) continue;'
    pmubench run hang.c "${QUICK[@]}" -o result.json >stdout 2>stderr 3>&- &
    running=$!
    eventually grep -qs -- "$1" commands
    kill -"$2" "$running"
    status=0
    wait "$running" || status=$?
    running=
}

@test "a crash, an exit or a hang in the guest fails that kernel alone" {
    watch_qemu
    c_kernel crash 'if (SIMULATED) *(volatile int *)8 = 0;'
    c_kernel quit 'if (SIMULATED) exit(0);'
    c_kernel hang 'while (SIMULATED) continue;'
    exits 3 pmubench run crash.c quit.c hang.c store_line "${QUICK[@]}" --timeout 3 --format json
    contains "$stderr" 'in the simulator: the kernel crashed: segmentation fault (SIGSEGV) at address 0x8'
    contains "$stderr" 'in the simulator: the kernel ended the process'
    contains "$stderr" 'in the simulator: the kernel timed out after 3 s'
    shows '[main("sim.stores"; "user") | .value // .reason.code]
        == [(range(3) | "simulation-failed"), 1]'
    shows 'main("time"; "") | .value > 0'
    nothing_left
}

@test "a trap in the guest is a failure, and no instruction that QEMU lacks" {
    c_kernel trap 'if (SIMULATED) __builtin_trap();'
    exits 3 pmubench run trap.c "${QUICK[@]}" --format json
    contains "$stderr" 'in the simulator: the kernel ran a trap instruction'
    shows 'main("sim.stores"; "user").reason.code == "simulation-failed"'
}

@test "Ctrl-C in the simulation keeps the real rows, and leaves nothing behind" {
    signal_when -incoming INT
    equals "$status" 130
    shows '.partial and (main("time"; "").value > 0)' result.json
    shows 'main("sim.stores"; "user") | .value == null and .reason.code == "interrupted"' result.json
    nothing_left
}

@test "Ctrl-C in the real rounds says how many were taken" {
    c_kernel stop 'static int calls; if (++calls == 50) kill(getppid(), SIGINT); usleep(1000);'
    exits 130 pmubench run stop.c --size 16K -r 10000 --variant NoInit -e sim.stores:u --format json
    shows '.notes[] | select(.code == "partial").message | test("after [0-9]+ of 10000 rounds")'
    shows 'main("sim.stores"; "user") | .value == null and .reason.code == "interrupted"'
}

@test "a run whose only kernel dies in a later round claims no simulation" {
    c_kernel late 'static int calls; if (++calls == 50) abort();'
    exits 3 pmubench run late.c --size 16K -r 100 --variant NoInit -e sim.stores:u --format json
    shows '.rows == [] and (has("simulation") | not)'
}

@test "Ctrl-C during the boot leaves no snapshot" {
    signal_when -initrd INT
    equals "$status" 130
    nothing_left
    equals "$(find cache -type f)" ''
}

@test "SIGKILL takes QEMU along" {
    signal_when -incoming KILL
    equals "$status" 137
    eventually has_ended "$(tail -n 1 pids)"
}

@test "the guest boots once, has no network or disk, and a damaged snapshot is made again" {
    watch_qemu
    exits 0 pmubench run "${QUICK[@]}"
    exits 0 pmubench run "${QUICK[@]}"
    equals "$(grep -c -- -initrd commands)" 1
    equals "$(grep -v -- '--version\|-nodefaults .*-nic none' commands)" ''
    equals "$(grep -E -- '-(drive|netdev|virtfs|fsdev|enable-kvm)' commands)" ''
    equals "$(stat -c %a cache/pmubench/simulator/*.snapshot)" 600

    truncate -s 30M cache/pmubench/simulator/*.snapshot
    exits 0 pmubench run "${QUICK[@]}" --format json
    shows "$STORES_RIGHT"
    equals "$(grep -c -- -initrd commands)" 2
    nothing_left
}

@test "it works with a cache that cannot be written" {
    XDG_CACHE_HOME=/proc/none exits 0 pmubench run "${QUICK[@]}" --sim-kernel "$SIM_KERNEL" \
        --format json
    shows "$STORES_RIGHT"
}

@test "without QEMU or a guest, the error and doctor give the commands" {
    exits 3 env PATH=/nowhere "$PMUBENCH" run --simulate
    contains "$stderr" 'apt-get install --no-install-recommends qemu-system-'
    lacks "$stderr" fetch-guest
    equals "$output" ''
    XDG_CACHE_HOME=$PWD exits 3 pmubench run --simulate
    contains "$stderr" 'run: pmubench fetch-guest'

    local condition='.conditions[] | select(.name == "simulator")'
    run --separate-stderr env PATH=/nowhere XDG_CACHE_HOME="$PWD" "$PMUBENCH" doctor -r 1 --format json
    holds "$condition"' | .status == "missing" and (.remedy | test("apt-get.*&& pmubench fetch-guest"))'
    run --separate-stderr pmubench doctor -r 1 --format json
    holds "$condition"' | .status == "ok"'
}

@test "an old QEMU is refused by its version" {
    printf '#!/bin/sh\necho "QEMU emulator version 6.2.0 (Debian)"\n' >"bin/qemu-system-$(uname -m)"
    PATH=$PWD/bin:$PATH exits 3 pmubench run --simulate
    contains "$stderr" 'is version 6.2.0'
}

@test "a --sim-kernel that is no Linux is named, and tried once" {
    exits 2 pmubench run --sim-kernel missing
    contains "$stderr" "cannot read 'missing'"
    exits 2 pmubench run --sim-kernel tmp
    contains "$stderr" 'is not a file'

    watch_qemu
    touch empty
    exits 3 pmubench run store_line load_line "${QUICK[@]}" --sim-kernel empty
    contains "$stderr" 'booting empty'
    contains "$stderr" 'needs a Linux image'
    equals "$(grep -c -- -initrd commands)" 1
}

@test "bad --sim-caches are refused before anything runs" {
    local case
    for case in '48K,2M:three sizes' '48K,2M,1M:no larger than L2' '5K,1M,2M:multiple of 4K' \
        '32K,1M,64G:up to 1 GiB' '32K,1M,big:big'; do
        exits 2 pmubench run --sim-caches "${case%:*}"
        contains "$stderr" "${case#*:}"
    done
}

@test "insn does not simulate" {
    exits 2 pmubench insn -e sim.loads nop
    contains "$stderr" 'sim.loads is a simulated event, which needs a kernel or a command'
    exits 2 pmubench run -e sim.load
    contains "$stderr" 'did you mean sim.loads?'
}

# A stand-in for apt, which has one package of Linux unless $NO_PACKAGE is set.
fake_apt() {
    mkdir -p package/{DEBIAN,boot}
    echo 'a new image' >package/boot/vmlinuz-9.9
    printf '%s\n' 'Package: linux-image-9.9' 'Version: 1' 'Architecture: all' 'Maintainer: none' \
        'Description: none' >package/DEBIAN/control
    dpkg-deb --root-owner-group --build package linux.deb
    printf '#!/bin/sh\n[ "$NO_PACKAGE" ] || echo "  Depends: linux-image-9.9"\n' >bin/apt-cache
    printf '#!/bin/sh\ncase $* in *download*) cp "%s" linux-image-9.9_1_all.deb ;; esac\n' \
        "$PWD/linux.deb" >bin/apt-get
    chmod +x bin/apt-*
    export PATH=$PWD/bin:$PATH XDG_CACHE_HOME=$PWD/cache
}

@test "fetch-guest puts the image into the cache, and a failure keeps the old one" {
    needs dpkg-deb
    fake_apt
    exits 0 pmubench fetch-guest
    contains "$output" linux-image-9.9
    NO_PACKAGE=1 exits 3 pmubench fetch-guest
    contains "$stderr" --sim-kernel
    equals "$(cat cache/pmubench/simulator/*)" 'a new image'
}
