# shellcheck shell=bash
# host.packages. $WORK/added-packages lists those that the machine did not have, and only they are ever removed.

at_fetch_4_host_packages() {
    step "Installing host.packages" install_host_packages host_packages_are_stale
}

at_end_host_packages() {
    at_back_3_host_packages
}

at_back_3_host_packages() {
    step "Installing host.packages" install_host_packages "has going_back" host_packages_are_stale
    step "Removing the packages that have left host.packages" remove_host_packages has_leaving_packages
}

at_reset_3_host_packages() {
    step "Removing host.packages" reset_host_packages
}

host_packages() {
    cat "$RELEASE/files$WORK/host/packages" 2>/dev/null || true
}

host_packages_are_stale() {
    is_stale host-packages "$WORK/host/packages" && [ -n "$(host_packages)" ]
}

# NAME, with or without its version
has_package() {
    if command -v apt-get >/dev/null; then
        [[ $(dpkg-query -Wf '${db:Status-Status} =${Version}' "${1%%=*}" 2>/dev/null) == "installed ${1#"${1%%=*}"}"* ]]
    else
        rpm --quiet -q "$1" || rpm --quiet -q --whatprovides "$1"
    fi
}

install_host_packages() {
    local name missing=()
    command -v apt-get >/dev/null || command -v dnf >/dev/null ||
        die "host.packages needs apt or dnf, and this machine has neither. Add them to its image instead."
    rm -f "$WORK/stamps/host-packages"
    for name in $(host_packages); do
        has_package "$name" || missing+=("$name")
        has_package "${name%%=*}" || echo "${name%%=*}" >>"$WORK/added-packages"
    done
    changed_files | sed -nE '\,^/etc/(apt|yum\.repos\.d|pki/rpm-gpg)/,p' | install_from files
    ((${#missing[@]} == 0)) || fetch_packages "${missing[@]}" || die "Cannot install ${missing[*]}, of host.packages."
    ! host_packages_are_stale || mark_fresh host-packages
}

# NAME... The package manager may be busy with the distribution's own first boot.
fetch_packages() {
    command -v apt-get >/dev/null || { dnf -qy install "$@"; return; }
    export DEBIAN_FRONTEND=noninteractive
    [ -z "$KEY_URL" ] || { mkdir -p /etc/apt/keyrings && fetch_url "$KEY_URL" /etc/apt/keyrings/cluster-bootstrap.asc; }
    dpkg --force-confold --configure -a || true
    await "apt's lists" apt-get -qq update
    apt-get -qqy -oDPkg::Lock::Timeout="$TIMEOUT" -oDpkg::Options::=--force-confold --no-install-recommends --no-remove install "$@"
}

# The runtime's packages stay, whoever asked for them first.
leaving_packages() {
    sort -u "$WORK/added-packages" 2>/dev/null | grep -vxFf <(host_packages | cut -d= -f1 && tr ' ' '\n' <<<"${PACKAGES:-}") || true
}

has_leaving_packages() {
    [ -n "$(leaving_packages)" ]
}

# Unlike apt and dnf, these two refuse to take other packages along.
remove_host_packages() {
    local name names leaving staying
    leaving=$(leaving_packages)
    names=$(for name in $leaving; do ! has_package "$name" || echo "$name"; done | xargs)
    rm -f "$WORK/stamps/host-packages"
    if [ -n "$names" ]; then
        # shellcheck disable=SC2086
        if command -v apt-get >/dev/null; then DEBIAN_FRONTEND=noninteractive dpkg --remove $names; else rpm -e $names; fi ||
            say "Warning: not all of $names could be removed. Remove the rest yourself, if nothing needs it."
    fi
    staying=$(grep -vxF "$leaving" "$WORK/added-packages") || true
    if [ -n "$staying" ]; then echo "$staying" >"$WORK/added-packages"; else rm "$WORK/added-packages"; fi
    ! host_packages_are_stale || mark_fresh host-packages
}

reset_host_packages() {
    ! RELEASE=/dev/null has_leaving_packages || RELEASE=/dev/null remove_host_packages
    rm -f "$WORK"/{added-packages,host/packages}
    rmdir "$WORK/host" 2>/dev/null || true
}
