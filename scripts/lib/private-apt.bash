# apt with state of its own in the current folder, which needs no root and installs nothing.

# private_apt PROGRAM ARGUMENT...
private_apt() {
    "$1" -c apt.conf "${private_apt_options[@]}" \
        -oDir::State="$PWD" -oDir::State::status="$PWD/status" -oDir::Cache="$PWD/cache" \
        -oDebug::NoLocking=1 -oAcquire::Languages=none "${@:2}"
}

# start_private_apt ARCHITECTURE [SOURCES-LIST]
start_private_apt() {
    private_apt_options=(-oAPT::Architecture="$1" -oAPT::Architectures="$1")
    [[ -z ${2-} ]] || private_apt_options+=(-oDir::Etc::SourceList="$2" -oDir::Etc::SourceParts=-)
    mkdir -p lists/partial cache/archives/partial || return
    touch status
    printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >apt.conf
    private_apt apt-get update || : # A source that is down matters only if the next steps fail.
}

# fetch_linux FILE METAPACKAGE...: writes the image that the first of them that apt knows leads to.
fetch_linux() {
    local file=$1 package
    package=$(private_apt apt-cache depends "${@:2}" |
        awk '$1 == "Depends:" && $2 ~ /^linux-image-[0-9]/ && !found++ { print $2 }')
    [[ $package ]] && private_apt apt-get download "$package" &&
        dpkg-deb --fsys-tarfile "$package"_*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$file"
}
