# Fetches Debian's arm64 kernel, libraries and QEMU into a cache that all checkouts share.

# shellcheck source=private-apt.bash
. "${BASH_SOURCE[0]%/*}/private-apt.bash"

guest_packages() {
    packages_for build | grep '^lib.*-dev$'
    printf '%s\n' busybox-static qemu-system-arm
}

# Fills ./sysroot. Each step is checked, since a caller's `||` turns `set -e` off.
fetch_sysroot() {
    local package link
    mkdir -p sysroot && start_private_apt arm64 "${PMUBENCH_GUEST_SOURCES-}" || return
    if ! fetch_linux sysroot/vmlinuz linux-image-cloud-arm64; then
        echo "apt has no Debian arm64 kernel; see PMUBENCH_GUEST_SOURCES in docs/testing.md"
        return 1
    fi

    guest_packages >wanted
    mapfile -t wanted <wanted
    private_apt apt-get install -y --download-only --no-install-recommends "${wanted[@]}" || return
    mkdir -p sysroot/usr/{bin,lib}
    ln -s usr/bin usr/lib sysroot/
    for package in cache/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C sysroot || return
    done
    while IFS= read -r link; do
        ln -sfnr "sysroot$(readlink "$link")" "$link"
    done < <(find sysroot/usr/lib -type l -lname '/*')
}

# Prints the sysroot's path. It appears whole or not at all, and never changes afterwards.
cached_sysroot() (
    cache=${XDG_CACHE_HOME:-$HOME/.cache}/pmubench
    key=$({ guest_packages && grep ^VERSION /etc/os-release; } | cksum)
    entry=$cache/guest-${key%% *}
    mkdir -p "$cache" && exec 8>"$cache/lock" && flock 8 || exit
    if [[ ! -d $entry ]]; then
        say "fetching an arm64 kernel and libraries into $entry"
        trap 'rm -rf "$entry.new"' EXIT
        rm -rf "$entry.new" && mkdir "$entry.new" && cd "$entry.new" || exit
        quietly fetch_sysroot && mv sysroot "$entry" || exit
    fi
    echo "$entry"
)
