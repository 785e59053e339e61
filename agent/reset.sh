# shellcheck shell=bash
# install.sh --reset. Programs, packages, images, backups and the log stay.

list_reset() {
    step "Leaving the cluster" leave_cluster "has OWN_API" is_update
    step "Stopping the units and every pod" stop_everything
    at reset
    step "Removing the network's rules and interfaces" remove_network
    step "Removing the keys, files and data" remove_files
}

stop_everything() {
    local unit
    for unit in kubelet cluster-bootstrap{,-watch,-recover,-reconciler,-backup.timer}; do
        systemctl disable --now "$unit" &>/dev/null || true
    done
    # shellcheck disable=SC2038
    find /sys/fs/cgroup -path '*kubepods*' -name cgroup.procs -exec cat {} + | xargs -r kill -KILL 2>/dev/null || true
    # The runtime needs a moment to see that. Its records of containers hold their environments.
    sleep 3
    [ "$CRI" != containerd ] || ctr -n k8s.io containers ls -q | xargs -r ctr -n k8s.io containers rm &>/dev/null || true
    systemctl disable --now "$CRI" &>/dev/null || true
    pkill -f 'containerd-shim.* -namespace k8s.io ' || true
    systemctl stop kubepods.slice 2>/dev/null || true
    cut -d' ' -f2 /proc/mounts | grep -E '^/(var/lib/kubelet/|run/(netns/cni-|containerd/.*(k8s\.io|cri)/|containers/|calico|cilium))' |
        sort -r | xargs -r umount -l || true
}

remove_network() {
    local tool name
    for tool in ip{,6}tables{,-legacy}; do
        ! name=$("$tool-save" 2>/dev/null) || grep -vE 'KUBE-|CNI-|cali[-:]|CILIUM' <<<"$name" | "$tool-restore" || true
    done
    for name in ip ip6; do nft delete table $name kube-proxy 2>/dev/null || true; done
    for name in cni0 kube-ipvs0 vxlan{,-v6}.calico wireguard.cali cilium_{host,vxlan,wg0}; do
        ip link delete "$name" 2>/dev/null || true
    done
}

remove_files() {
    UNUSED_BLOCKS="/etc/hosts /etc/cloud/templates/hosts.*.tmpl /etc/chrony/chrony.conf /etc/chrony.conf"
    clear_blocks
    { paths_in files && leaving_files; } | xargs -rd '\n' rm -f
    ! has ADMIN_USER || take_admin_kubeconfig
    rm -rf /etc/systemd/system/cluster-bootstrap* /etc/sysctl.d/89-kubernetes.conf /run/cluster-bootstrap.* /var/log/pods
    rmdir /etc/systemd/system/kubelet.service.d 2>/dev/null || true
    # One of these may be a disk of its own, which is emptied and stays.
    find /etc/kubernetes /etc/cni/net.d/*{calico,cilium}* /var/lib/{kubelet,cni,calico} ${ETCD_DATA:+"$ETCD_DATA"} -xdev -delete 2>/dev/null || true
    ! has OWN_API || remove_controller_files
    # The folder may hold the user's files too.
    rm -rf "${WORK:?}"/{releases,current,previous,latest,fallback,pending,record,stamps,lock,cordoned,optional-files,download,boot.sh}
    systemctl daemon-reload
    has OWN_API || say "Now run: kubectl delete node $NAME"
}
