# shellcheck shell=bash
# Debian 13's containerd looks for CNI plugins in /usr/lib/cni alone, and every CNI puts its own in /opt/cni/bin. A link
# joins the two, since a setting would restart the runtime of every other system as well.

at_host_cni_folder() {
    step "Showing containerd the CNI plugins" link_cni_folder may_miss_cni_plugins
}

misses_cni_plugins() {
    [[ ! -L /usr/lib/cni && ! /usr/lib/cni -ef /opt/cni/bin ]] &&
        ! grep -q bin_dir "$RELEASE/files/etc/containerd/config.toml" &&
        [[ $(containerd config default) == *'bin_dir = "/usr/lib/cni"'* ]]
}

# Steps are listed before packages are installed.
may_miss_cni_plugins() {
    ! command -v containerd || misses_cni_plugins
}

link_cni_folder() {
    local file copy
    misses_cni_plugins || return 0
    mkdir -p /opt/cni/bin
    for file in /usr/lib/cni/*; do
        copy=/opt/cni/bin/${file##*/}
        [[ ! -f $file || (-e $copy && ! -L $copy) ]] || cp --remove-destination "$file" "$copy"
    done
    rm -rf /usr/lib/cni
    ln -s /opt/cni/bin /usr/lib/cni
}
