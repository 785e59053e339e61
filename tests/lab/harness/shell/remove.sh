#!/bin/bash
# Ends every process of a lab, or of one of its nodes, and removes their cgroups. Mounts and links go with their
# namespaces. Without a node, the lab's folder goes too.
# usage: remove.sh LAB [NODE]
set -uo pipefail
lab=$1 node=${2:-}
[ -e "$lab/cgroups" ] || exit 0
mapfile -t hierarchies <"$lab/cgroups"

for _ in {1..600}; do
    left=
    for hierarchy in "${hierarchies[@]}"; do
        group=$hierarchy/$node
        [ -d "$group" ] || continue
        mapfile -t pids < <(find "$group" -name cgroup.procs -exec cat {} + 2>/dev/null)
        kill -KILL "${pids[@]}" 2>/dev/null
        # A frozen process dies only once it thaws.
        find "$group" -name freezer.state -exec sh -c 'echo THAWED | tee "$@"' - {} + >/dev/null 2>&1
        find "$group" -depth -type d -delete 2>/dev/null || left=$group
    done
    if [ -z "$left" ]; then
        [ -z "$node" ] || exit 0
        # A machine's folder may be a file system of its own.
        for folder in "$lab"/*/; do ! mountpoint -q "$folder" || umount --lazy "$folder"; done
        rm -rf --one-file-system "$lab"
        exit
    fi
    sleep 0.1
done
echo "could not remove $left" >&2
exit 1
