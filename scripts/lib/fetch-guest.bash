# Usage: bash fetch-guest.bash FILE
# What `pmubench fetch-guest` runs: puts Debian's or Ubuntu's Linux for virtual machines into FILE.
set -euo pipefail
# shellcheck source=private-apt.bash
. "${BASH_SOURCE[0]%/*}/private-apt.bash"

give_up() {
    echo "pmubench: $1; give --sim-kernel a Linux image, such as /boot/vmlinuz-$(uname -r)" >&2
    exit 3
}

command -v apt-get >/dev/null || give_up 'fetch-guest needs apt, which this system lacks'
work=$(mkdir -p "${1%/*}" && mktemp -d "$1.XXXXXX") ||
    give_up "cannot write to ${1%/*}, which XDG_CACHE_HOME chooses"
trap 'rm -rf "$work"' EXIT
cd "$work"

architecture=$(dpkg --print-architecture)
if ! { start_private_apt "$architecture" &&
    fetch_linux vmlinuz "linux-image-cloud-$architecture" linux-image-virtual; } >log 2>&1; then
    grep '^[EW]:\|^tar:' log >&2 || :
    give_up "apt's sources gave no Linux for virtual machines"
fi
cmp -s vmlinuz "$1" || mv vmlinuz "$1" # A snapshot of the same Linux stays good.
echo "$(dpkg-deb --field linux-image-*.deb Package) is in $1"
