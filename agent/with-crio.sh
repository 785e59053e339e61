# shellcheck shell=bash
# What CRI-O leaves of pods that were killed. Podman shares its storage, so CRI-O itself has to say which are its own.

at_reset_1_crio() {
    step "Removing CRI-O's containers" remove_crio_containers "command -v crio"
}

# Without its version file it removes the containers, and without the other two files nothing else.
remove_crio_containers() {
    local file
    crio --internal-wipe=false --version-file=/dev/null/none --version-file-persist= --clean-shutdown-file= wipe &>/dev/null || true
    for file in /run/utsns/*; do
        [ -e "$file" ] || continue
        umount -l /run/{uts,ipc,net,user,pid}ns/"${file##*/}" 2>/dev/null || true
        rm -f /run/{uts,ipc,net,user,pid}ns/"${file##*/}"
    done
}
