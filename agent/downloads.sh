# shellcheck shell=bash

# URL FILE. The URL goes in by a pipe, because it can hold a password.
fetch_url() {
    curl -fsSL --retry 5 --retry-connrefused --connect-timeout 20 -o "$2" -K- <<<"url=$1"
}

# Each line of DOWNLOADS: NAME, FOLDER under BIN or from the root, the archive's MEMBERS or "-", URL, and SUMS: a
# suffix for the URL, a file beside it, or "=" and the sums themselves.
download_programs() {
    local name to members url sums sum tmp=$WORK/download cpu
    cpu=$(uname -m)
    while read -r name to members url sums; do
        url=${url//@CPU/$cpu}
        [ "$cpu" = aarch64 ] && url=${url//@ARCH/arm64} || url=${url//@ARCH/amd64}
        [[ $to == /* ]] || to=$BIN
        is_stale "get-$name" <(echo "$to $url $sums") || [ ! -e "$to/$name" ] || continue
        rm -rf "$tmp"
        mkdir -p "$tmp/out" "$to"
        fetch_url "$MIRROR$url" "$tmp/file" || die "Cannot download $url."
        case $sums in
        =*) echo "$sums" >"$tmp/sums" ;;
        .*) fetch_url "$MIRROR$url$sums" "$tmp/sums" ;;
        *) fetch_url "$MIRROR${url%/*}/$sums" "$tmp/sums" ;;
        esac
        sum=$(sha256sum <"$tmp/file")
        grep -q "${sum::64}" "$tmp/sums" || die "$url has the wrong checksum."
        if [ "$members" = - ]; then mv "$tmp/file" "$tmp/out/$name"; else tar -xzf "$tmp/file" -C "$tmp/out"; fi
        # shellcheck disable=SC2086
        for sum in "$tmp/out"/${members/#-/$name}; do
            install -m755 "$sum" "$to/.new"
            sync "$to/.new"
            mv -f "$to/.new" "$to/${sum##*/}"
        done
        mark_fresh "get-$name"
    done <<<"$DOWNLOADS"
    rm -rf "$tmp"
    # Without its label a runtime cannot start containers where SELinux is enforced.
    ! selinuxenabled 2>/dev/null || restorecon -iR "$BIN/" /opt/cni/bin
}

# The package manager may be busy with the distribution's own first boot.
apt_packages() {
    export DEBIAN_FRONTEND=noninteractive
    is_stale packages <(echo "$PACKAGES") /etc/apt/sources.list.d/cluster-bootstrap.list || return 0
    [ -z "$KEY_URL" ] || { mkdir -p /etc/apt/keyrings && fetch_url "$KEY_URL" /etc/apt/keyrings/cluster-bootstrap.asc; }
    dpkg --force-confold --configure -a || true
    await "apt's lists" apt-get -qq update
    # shellcheck disable=SC2086
    apt-get -qqy -oDPkg::Lock::Timeout="$TIMEOUT" -oDpkg::Options::=--force-confold --no-install-recommends install $PACKAGES
    mark_fresh packages
}

# The runtime comes first: Docker's containerd.io, the usual one on RHEL, brings runc and conflicts with that package.
dnf_packages() {
    local name
    is_stale packages <(echo "$PACKAGES") /etc/yum.repos.d/cluster-bootstrap.repo || return 0
    dnf -qy install "${PACKAGES%% *}" || die "dnf cannot install ${PACKAGES%% *}. On RHEL, name a source in install.repository."
    for name in ${PACKAGES#* }; do
        rpm --quiet -q --whatprovides "$name" || dnf -qy install "$name"
    done
    mark_fresh packages
}

# Distributions keep the standard plugins outside the folder that CNIs and runtimes use.
copy_cni_plugins() {
    local file
    mkdir -p /opt/cni/bin
    for file in /usr/lib/cni/* /usr/libexec/cni/*; do
        [ ! -f "$file" ] || [ -e "/opt/cni/bin/${file##*/}" ] || cp "$file" /opt/cni/bin/
    done
}

check_programs() {
    local name
    for name in $PROGRAMS; do
        command -v "$name" >/dev/null || die "$name is missing. Add it to the machine's image, or see the argument install."
    done
    [[ $(kubelet --version) == *"v$(record_field "$RECORD" kubernetes)" ]] ||
        say "Warning: this machine has $(kubelet --version), which is not kubernetesVersion."
}

install_age() {
    command -v age >/dev/null || { apt-get -qq update && apt-get -qqy install age; } || dnf -qy install age ||
        die "etcd.backup needs age. Add it to the machine's image; on RHEL, enabling EPEL is enough."
}
