# shellcheck shell=bash
# A controller's steps after its first boot, and in a restore.

check_controller_change() {
    no_way_back='' outcast=''
    if has RESTORE; then
        check_backup
        no_way_back="this is a restore"
        ! is_update || check_change
    else
        ! has ETCD_DATA || look_at_etcd
        # A member that joins anew takes the cluster's keys and versions, whatever it ran.
        has outcast || check_change
        has outcast || keep_equal_pods
        check_cluster_order
        check_cluster
    fi
    at guard
}

list_change() {
    has RESTORE || has outcast || list_cluster_preparation
    step "Installing the files${no_way_back:+, with no way back since $no_way_back}" activate_release
    list_activation
    step "Giving the administrators their rights" grant_admins
    step "Rewriting the restored Secrets" finish_restore "has RESTORE"
    list_commit
    # These change the cluster and not this node, so a failure in them takes nothing back.
    ! has ROLLBACK || return 0
    at addons
    step "Applying the add-ons" update_addons
    step "Restarting the add-ons, which know a CA that has expired" restart_addons_on_new_ca is_update ca_has_expired
    step "Removing what these files retire" remove_retired "not has ALLOW_OLDER"
    step "Waiting for the add-ons to roll out" await_addons
}

# What follows once a release's files are in place, on the way forward or back. The API server is upgraded before the
# kubelet.
list_activation() {
    list_runtime
    list_pod_changes
    step "Starting the reconciler" start_services
    list_ca_change
    step_program kubelet update_kubelet kubelet_is_stale
    step "Waiting for the control plane" await_control_plane
    at end
}

# It only lets go of what the change holds.
end_without_way_back() {
    bash "$RELEASE/run" go_back
    echo "There is no way back, since $no_way_back. Mend the cause, and run the script again."
}

# For --reset.
remove_controller_files() {
    ! has ETCD_DATA || rm -rf "$ETCD_DATA"-{restore,set-aside-*,before-restore-*}
    rm -rf "${WORK:?}"/{addons,applied,backup,backup.lock,backups.lock,before-upgrade.{new,tar},cache,etcd-initial,etcd.yaml}
    rm -f "$WORK"/{mark,records,rolled-out,turn}
}
