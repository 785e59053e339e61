# shellcheck shell=bash
# staticPods. Their manifests are files of the release, so they are in place before the control plane starts. Each line
# of $WORK/host/pods is one that keeps running: its key, its UID, "host" or "pod" for its network, and its containers.

at_end_static_pods() {
    step "Waiting for staticPods" await_user_pods user_pods_change
}

at_reset_static_pods() {
    step "Forgetting staticPods" forget_user_pods
}

user_pods() {
    cat "$RELEASE/files$WORK/host/pods" 2>/dev/null || true
}

# The stamp has the lines of those that were seen to run. One that has broken since holds up no other change.
user_pods_change() {
    [ "$(user_pods)" != "$(cat "$WORK/stamps/user-pods")" ]
}

# UID CONTAINER. The kubelet mounts a file of this folder into each container, whatever the runtime and the program.
container_runs() {
    grep -qsF "/$1/containers/$2/" /proc/[0-9]*/mountinfo
}

# UID: prints a name for each start of one of its containers.
container_starts() {
    find /var/log/pods/*_"$1" -name '*.log' 2>/dev/null | sort || true
}

# STARTS CONTAINER: prints how often it has restarted. The kubelet removes older logs, but goes on numbering them.
count_restarts() {
    { echo 0 && sed -n "s|.*/$2/\([0-9]*\)\.log$|\1|p" <<<"$1"; } | sort -n | tail -n1
}

# KEY UID STARTS-BEFORE CONTAINER...: whether all run, and still do after a moment.
user_pod_stays_up() {
    local name starts
    starts=$(container_starts "$2")
    for name in "${@:4}"; do
        container_runs "$2" "$name" && { [ "$name" != "$4" ] || sleep 3; } && container_runs "$2" "$name" &&
            [ "$starts" = "$(container_starts "$2")" ] && continue
        echo "The container $name of staticPods.$1 does not stay up. See /var/log/pods/*_$2 and journalctl -u kubelet."
        # One that has ended twice since the wait began will not come up.
        (($(count_restarts "$starts" "$name") < $(count_restarts "$3" "$name") + 2)) || return 9
        return 1
    done
}

# One on the pods' network cannot start before a CNI has, which at a first boot is later.
await_user_pods() {
    local key uid network containers seen
    seen=$(grep -sxF "$(user_pods)" "$WORK/stamps/user-pods") || true
    echo "$seen" >"$WORK/stamps/user-pods"
    while read -r key uid network containers; do
        [[ $seen != *" $uid "* ]] || continue
        [ "$network" = host ] || { is_update && compgen -G '/etc/cni/net.d/*.conf*' >/dev/null; } || continue
        # shellcheck disable=SC2086
        await "staticPods.$key" user_pod_stays_up "$key" "$uid" "$(container_starts "$uid")" $containers
    done < <(user_pods)
    user_pods >"$WORK/stamps/user-pods"
}

forget_user_pods() {
    rm -f "$WORK/host/pods"
    rmdir "$WORK/host" 2>/dev/null || true
}
