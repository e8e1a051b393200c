#!/usr/bin/env bats
# run-on-hosts, through GNU parallel and a real sshd on loopback.
load helpers

export PATH=$PATH:$PMUBENCH_SRC/scripts:/usr/sbin
SMALL=(--size 64K -r 2)

# Each host is a key of its own, whose logins get a home of their own and run that command.
add_host() {
    local name=$1 command=$2 home=$PWD/$1
    mkdir "$home"
    ssh-keygen -q -t ed25519 -N '' -f "$name.key"
    printf '#!/bin/bash\ncd %q; export HOME=%q TMPDIR=%q PATH=%q\n%s\n' \
        "$home" "$home" "$home" "$PATH" "$command" >"$name.login"
    chmod +x "$name.login"
    echo "command=\"$PWD/$name.login\" $(<"$name.key.pub")" >>authorized
    printf 'Host %s\n IdentityFile %s\n' "$name" "$PWD/$name.key" >>ssh_config
}

# shellcheck disable=SC2016 # The login and the inner shell expand these.
setup_file() {
    command -v sshd >/dev/null && command -v ssh >/dev/null || return 0
    cd "$BATS_FILE_TMPDIR" || return
    local port as=()
    port=$("$PYTHON" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    ssh-keygen -q -t ed25519 -N '' -f host.key
    add_host one 'exec sh -c "$SSH_ORIGINAL_COMMAND"'
    add_host two 'exec bash -c "$SSH_ORIGINAL_COMMAND"'
    add_host chatty 'echo Welcome; exec sh -c "$SSH_ORIGINAL_COMMAND"'
    add_host mute 'echo This account is closed'
    echo "[127.0.0.1]:$port $(<host.key.pub)" >known
    printf '%s\n' 'Host *' ' HostName 127.0.0.1' " Port $port" ' BatchMode yes' ' IdentitiesOnly yes' \
        ' IdentityAgent none' " IdentityFile $PWD/host.key" " UserKnownHostsFile $PWD/known" >>ssh_config
    printf '%s\n' "ListenAddress 127.0.0.1:$port" "HostKey $PWD/host.key" "PidFile $PWD/sshd.pid" \
        "AuthorizedKeysFile $PWD/authorized" 'AuthenticationMethods publickey' 'StrictModes no' >sshd_config
    # From OpenSSH 9.8 on, one host's refused key would shut out all of loopback for a while.
    if "$(command -v sshd)" -G -f sshd_config 2>/dev/null | grep -q '^persourcepenalties '; then
        echo 'PerSourcePenalties no' >>sshd_config
    fi
    # As root, sshd insists on a folder that only its service makes.
    if ((EUID == 0)) && [[ ! -d /run/sshd ]]; then
        unshare --mount true || return 0
        as=(unshare --mount sh -ec 'mount -t tmpfs none /run; mkdir /run/sshd; exec "$@"' sh)
    fi
    "${as[@]}" "$(command -v sshd)" -f "$PWD/sshd_config" -E "$PWD/sshd.log" 3>&-
    eventually test -s sshd.pid
}

teardown_file() {
    [[ ! -s $BATS_FILE_TMPDIR/sshd.pid ]] || kill "$(<"$BATS_FILE_TMPDIR/sshd.pid")"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs parallel ssh sshd
    [[ -s $BATS_FILE_TMPDIR/sshd.pid ]] || skip 'sshd needs /run/sshd'
    export PARALLEL_SSH="ssh -F $BATS_FILE_TMPDIR/ssh_config" HOME=$PWD XDG_CACHE_HOME=$PWD/cache
}

# A repository, in which we then stand, whose benchmark touches as many pages as a submodule says.
make_project() {
    needs git rsync cc
    printf '[user]\nname = t\nemail = t@example.org\n[protocol "file"]\nallow = always\n' >.gitconfig
    git init -q part
    echo '#define PAGES 1000' >part/pages.h
    git -C part add . && git -C part commit -qm pages
    git init -q project && cd project || return
    git submodule -q add ../part part
    cat >touch.c <<'END'
#include "part/pages.h"
#include <sys/mman.h>
int main(void)
{
    for (int i = 0; i < PAGES; i++)
        *(volatile char *)mmap(0, 1, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) = 1;
}
END
    git add . && git commit -qm first
    printf '[suite]\nbuild = cc touch.c -o touch\n[pages]\nstat = -e page-faults -- ./touch\ngate = page-faults\n' >pmubench.ini
}

@test "gathers a result from each host into one report" {
    exits 0 run-on-hosts 'one, 4/two ,:,' out run "${SMALL[@]}"
    equals "$(cd out && echo *)" 'local.json one.json report.html two.json'
    contains "$output" two
    contains "$(<out/report.html)" 'colspan=2>two'
    exits 2 run-on-hosts one out run
}

@test "arguments reach a host as they were typed" {
    # shellcheck disable=SC2016 # Nothing is to expand it.
    local name='it'\''s;$x {} {1} {#} {= 1+1 =} \ "é"'
    exits 0 run-on-hosts one,@lab/two out run "${SMALL[@]}" --name "$name"
    equals "$(jq -r '.rows[].benchmark' out/one.json out/two.json | sort -u)" "$name"
}

@test "reports on the hosts that answered, and fails for the others" {
    exits 3 run-on-hosts chatty,stranger,mute out run "${SMALL[@]}"
    contains "$stderr" 'Permission denied'
    contains "$stderr" $'mute\tsent no result'
    equals "$(cd out && echo *)" 'chatty.json report.html'
    holds '.rows | length > 0' out/chatty.json
}

@test "a host that succeeds without a result has failed" {
    exits 3 run-on-hosts mute out run "${SMALL[@]}"
    contains "$stderr" $'mute\tsent no result'
}

@test "a suite runs on each host, from a copy that is then removed" {
    needs_perf_event
    make_project
    git add pmubench.ini && git commit -qm suite
    exits 0 run-on-hosts one,two,: ../out suite
    local host
    for host in one two local; do
        holds '[.rows[] | select(.event == "page-faults").value] | add > 1000' "../out/$host.json"
        holds ".revision.commit == \"$(git rev-parse HEAD)\" and .revision.dirty == false" "../out/$host.json"
    done
    equals "$(find "$BATS_FILE_TMPDIR"/{one,two} -name project.tar -o -name touch.c -o -name 'tmp.*')" ''
    equals "$(git status --porcelain --ignored)" ''
}

@test "a suite against a revision takes the changed files along, and no others" {
    needs_perf_event
    make_project
    git tag base
    echo '#define PAGES 2000' >part/pages.h
    git -C part commit -qam more
    echo token >secret
    sed -i 's/^build = /&test ! -e secret \&\& /' pmubench.ini
    exits 1 run-on-hosts one,two ../out suite "$PWD/pmubench.ini" --against=base
    contains "$stderr" 'not sent, as git does not track them: secret'
    holds 'any(.rows[]; .event == "page-faults" and .verdict == "regressed" and .new - .old > 990)' ../out/two.json
    contains "$output" 'one: The working tree against'
    contains "$output" 'two: Failed'
    contains "$(<../out/report.html)" 'two: The working tree against'
    exits 3 run-on-hosts one,stranger ../again suite --against base
    holds '.passed == false' ../again/one.json
}

@test "a suite that cannot be sent is refused before any host is asked" {
    export GIT_CEILING_DIRECTORIES=${PWD%/*}
    exits 2 run-on-hosts stranger out suite
    contains "$stderr" 'git repository'
    make_project
    exits 2 run-on-hosts stranger out suite --against nowhere
    contains "$stderr" "no commit 'nowhere'"
    exits 2 run-on-hosts stranger out suite other.ini
    contains "$stderr" 'no suite file other.ini'
    [[ ! -e out ]]
}
