#!/bin/bash
# Process 1 of a node, inside fresh namespaces: mounts its disk, brings up its link, and becomes systemd.
# usage: init.sh DISK LAYERS
set -euo pipefail
disk=$1 layers=$2
root=$disk/root

mount -t overlay overlay -o "lowerdir=$layers,upperdir=$disk/upper,workdir=$disk/work" "$root"
# containerd's snapshots are overlays themselves, which cannot stand on one.
mount --bind "$disk/var" "$root/var"
mount -t tmpfs -o mode=755 tmpfs "$root/run"
mount -t tmpfs -o mode=755 tmpfs "$root/dev"
cp -a /dev/{null,zero,full,random,urandom,tty,kmsg} "$root/dev"
mkdir "$root"/dev/{pts,shm}
ln -s pts/ptmx "$root/dev/ptmx"
mount -t devpts -o newinstance,ptmxmode=666,gid=5,mode=620 devpts "$root/dev/pts"
mount -t proc proc "$root/proc"
mount -t sysfs -o ro sysfs "$root/sys"

# The host's hierarchies, which the cgroup namespace roots at this node's subtree.
[ -e /sys/fs/cgroup/cgroup.controllers ] || mount -t tmpfs -o mode=755 tmpfs "$root/sys/fs/cgroup"
grep -E '^\S+ /sys/fs/cgroup\S* cgroup2? ' /proc/mounts | while read -r _ folder type options _; do
    mkdir -p "$root$folder"
    mount -t "$type" -o "$options" "$type" "$root$folder"
done

# Only the network's tunables belong to the node. The others are read-only, and plain files stand in for those
# that a kubelet or a node's script sets.
for entry in "$root"/proc/sys/* "$root/proc/sysrq-trigger"; do
    [[ $entry == */net || ! -e $entry ]] || mount --bind -o ro "$entry" "$entry"
done
for name in vm/{overcommit_memory,panic_on_oom,max_map_count} kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}} \
    fs/inotify/max_user_{instances,watches}; do
    copy=$root/run/tunables/$name
    mkdir -p "${copy%/*}"
    cat "/proc/sys/$name" >"$copy"
    mount --bind "$copy" "$root/proc/sys/$name"
done

until [ -e "$root/sys/class/net/eth0" ]; do sleep 0.02; done
ip -batch "$disk/network"

cd "$root"
pivot_root . mnt
hash -r
cd /
umount -l /mnt
mount --make-rshared /
[ -e "/lib/modules/$(uname -r)/modules.dep" ] || depmod
# systemd 257 wants to be told twice that cgroup v1 is meant.
options=(--show-status=no)
[ -e /sys/fs/cgroup/cgroup.controllers ] || options+=(systemd.unified_cgroup_hierarchy=0 SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1)
# The clock and the kernel's modules are the host's.
exec env -i container=lab /usr/bin/setpriv --bounding-set=-sys_time,-sys_module /lib/systemd/systemd "${options[@]}"
