# shellcheck shell=bash
# The runtime from the distribution's packages. Going back does not undo these.

packages_are_stale() {
    is_stale packages <(echo "$PACKAGES") /etc/apt/sources.list.d/cluster-bootstrap.list /etc/yum.repos.d/cluster-bootstrap.repo
}

install_packages() {
    changed_files | sed -nE '\,^/etc/(apt|yum.repos.d|pki/rpm-gpg)/,p' | install_from files
    "${PACKAGE_MANAGER}_packages"
    copy_cni_plugins
    ! packages_are_stale || mark_fresh packages
}

# The package manager may be busy with the distribution's own first boot.
apt_packages() {
    export DEBIAN_FRONTEND=noninteractive
    [ -z "$KEY_URL" ] || { mkdir -p /etc/apt/keyrings && fetch_url "$KEY_URL" /etc/apt/keyrings/cluster-bootstrap.asc; }
    dpkg --force-confold --configure -a || true
    await "apt's lists" apt-get -qq update
    # shellcheck disable=SC2086
    apt-get -qqy -oDPkg::Lock::Timeout="$TIMEOUT" -oDpkg::Options::=--force-confold --no-install-recommends install $PACKAGES
}

# The runtime comes first: Docker's containerd.io, the usual one on RHEL, brings runc and conflicts with that package.
dnf_packages() {
    local name
    dnf -qy install "${PACKAGES%% *}" || die "dnf cannot install ${PACKAGES%% *}. On RHEL, name a source in install.repository."
    for name in ${PACKAGES#* }; do
        rpm --quiet -q --whatprovides "$name" || dnf -qy install "$name"
    done
}

# Distributions keep the standard plugins outside the folder that CNIs and runtimes use.
copy_cni_plugins() {
    local file
    mkdir -p /opt/cni/bin
    for file in /usr/lib/cni/* /usr/libexec/cni/*; do
        [ ! -f "$file" ] || [ -e "/opt/cni/bin/${file##*/}" ] || cp "$file" /opt/cni/bin/
    done
}
