# shellcheck shell=bash
# The way back. While $WORK/pending exists a change is under way, and $WORK/fallback is the release from before it.
# Two units run $WORK/latest, the newest release that install.sh has staged: one when the script dies, one at a boot.

# Prints the files that earlier arguments asked for, and these do not.
leaving_files() {
    grep -svxF "$OPTIONAL"$'\n' "$WORK/optional-files" || true
}

remove_leaving_files() {
    local path
    while read -r path; do
        [[ $path != *.timer || ! -f $path ]] || systemctl disable --now "${path##*/}"
        rm -f "$path"
    done < <(leaving_files)
}

# A node of format 1 has files but no release, so its files become one.
adopt_running_files() {
    local folder pod
    folder=$(mktemp -d "$WORK/releases/0-adopted.XXX")
    printf 'DIGEST=adopted\nRECORD=%q\nOPTIONAL=%q\n' "$before" "$(<"$WORK/optional-files")" >"$folder/release.env"
    mkdir "$folder/pods"
    for pod in "$RELEASE"/pods/*.yaml /etc/kubernetes/manifests/haproxy.yaml; do
        cp "/etc/kubernetes/manifests/${pod##*/}" "$folder/pods/" 2>/dev/null || true
    done
    set_link current "$folder"
}

# TREE, with paths on standard input: gives the fallback each file that it lacks and that is about to be replaced.
keep_replaced() {
    local path kept
    while read -r path; do
        kept=$WORK/fallback/$1$path
        [[ ! -e $kept && -f $path && $path != /etc/kubernetes/manifests/* ]] || continue
        mkdir -p "${kept%/*}"
        cp -p "$path" "$kept.new"
        sync "$kept.new"
        mv "$kept.new" "$kept"
    done
}

begin_change() {
    local units=(cluster-bootstrap-{recover,watch}.service)
    [[ -e $WORK/current && $before != "format=1 "* ]] || adopt_running_files
    set_link fallback "$(realpath "$WORK/current")"
    # The way back may take steps that this release's arguments have no use for.
    cp -n "$WORK"/{fallback,previous}/agent/* "$RELEASE/agent/" 2>/dev/null || true
    { paths_in files && leaving_files; } | keep_replaced files
    ! has ROLLBACK || [ ! -d "$WORK/previous/programs" ] || cp -a "$WORK/previous/programs" "$RELEASE/"
    find "$RELEASE" "$WORK/fallback/" -exec sync {} +
    set_link latest "$RELEASE"
    paths_in units | install_from units
    put_file 600 "$WORK/pending" <<<staged
    armed=yes
    systemctl -q enable "${units[@]}"
    systemctl restart "${units[1]}"
    # For `status`. The API may be down, and this run its repair.
    annotate_node applying "\"$DIGEST\"" &>/dev/null || true
}

# The last moment at which nothing that runs has been touched.
begin_activation() {
    paths_in programs | keep_replaced programs
    ! has no_way_back || rm "$WORK/fallback"
    put_file 600 "$WORK/pending" <<<activated
}

# What a change holds in the cluster.
let_go() {
    uncordon_node
    ! has OWN_API || give_up_turn
}

end_change() {
    if has ROLLBACK || has no_way_back; then
        rm -f "$WORK/previous"
    elif [ "$(grep ^DIGEST= "$WORK/fallback/release.env" | tail -n1)" != "DIGEST=$DIGEST" ]; then
        set_link previous "$(realpath "$WORK/fallback")"
    fi
    let_go
    rm -f "$WORK"/{pending,fallback}
    sync "$WORK"
    armed=
}

# EXIT STATUS. After a signal nobody may be listening, so the unit that watches takes over.
end_failed_change() {
    local state
    (($1 < 128)) || { echo "The node goes back by itself." && return; }
    state=$(<"$WORK/pending")
    if [ ! -e "$WORK/fallback" ]; then
        end_without_way_back
    elif ! bash "$RELEASE/run" go_back; then
        echo "The earlier files are back, but the node is not healthy."
    elif [ "$state" = activated ]; then
        echo "Rolled back, and healthy."
        status=4
    else
        echo "Nothing that runs was touched."
    fi
}

# The variables of the release to end on. An adopted one has few, and keeps the others of this one.
load_fallback() {
    RELEASE=$(realpath -e "$WORK/fallback" 2>/dev/null || realpath "$WORK/current")
    # shellcheck disable=SC1091
    . "$RELEASE/release.env"
    going_back=yes RESTORE='' ROLLBACK=''
    read_node
}

# What a killed step may have left.
clear_leftovers() {
    rm -f /etc/kubernetes/manifests/pull-images.yaml
    find /etc/kubernetes "$PKI" -name '.*.new' -delete
    keep_old_certificate
    ! has ETCD_DATA || clear_restore
}

put_files_back() {
    activate_release
    put_file 644 "$WORK/record" <<<"$RECORD"
}

list_way_back() {
    step "Setting the hosts entries" set_hosts "has HOSTS"
    step "Setting the time servers" set_time_servers "has CHRONY"
    if grep -qx activated "$WORK/pending"; then list_activation; else at back; fi
}

# Also after a failure: nothing would come of trying again. After a signal, the unit that watches does.
end_way_back() {
    local ended=$?
    ((ended < 128)) || exit
    (TIMEOUT=30 && let_go) || true
    annotate_node applying null &>/dev/null || true
    rm -f "$WORK"/{pending,fallback}
    remove_unused_releases
    exit $ended
}

go_back() {
    set_up_shell
    load_fallback
    trap end_way_back EXIT
    trap 'exit 129' HUP INT TERM PIPE
    clear_leftovers
    [ -e "$WORK/fallback" ] || exit 0
    say "Going back to the release before"
    put_files_back
    run_steps list_way_back
}

# The lock is free once the script has ended, in whatever way.
watch_change() {
    exec 9>"$WORK/lock" >>"$LOG" 2>&1
    flock 9
    [ ! -e "$WORK/pending" ] || go_back
}

# At a boot, before the runtime and the kubelet start: one release's files, whatever a power cut has left.
recover_files() {
    local pod
    set_up_shell
    [ -e "$WORK/pending" ] || rm -f "$WORK/fallback"
    load_fallback
    clear_leftovers
    activate_release
    for pod in "$RELEASE"/pods/*.yaml; do
        [ -e "$pod" ] || continue
        pod=${pod##*/}
        if [ "$pod" = haproxy.yaml ]; then update_balancer; else recover_pod "${pod%.yaml}"; fi
    done
    rm -f "$WORK"/boot.{env,sh}
    systemctl daemon-reload
}

# Turns this script's release into the one before the current, which then goes the way of any other.
take_previous_release() {
    local tree module
    [ -e "$WORK/previous" ] || refuse "This node has no release to go back to."
    for tree in files pods; do
        rm -rf "${RELEASE:?}/$tree"
        [ ! -d "$WORK/previous/$tree" ] || cp -a "$WORK/previous/$tree" "$RELEASE/"
    done
    for module in "$WORK"/previous/agent/*.sh; do
        # shellcheck disable=SC1090
        [[ ! -e $module || -e $RELEASE/agent/${module##*/} ]] || . "$module"
    done
    cat "$WORK/previous/release.env" - <<<"DOWNLOADS='' PACKAGE_MANAGER=''" >>"$RELEASE/release.env"
    # shellcheck disable=SC1091
    . "$RELEASE/release.env"
    read_node
}
