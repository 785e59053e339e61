# shellcheck shell=bash
# A controller's first boot. controller-change.sh has the steps of every later run.

check_role() {
    if is_first_boot; then check_cluster_order; else check_controller_change; fi
}

list_steps() {
    list_preparation
    step "Installing age" install_age "has RECIPIENT" "not command -v age"
    if is_first_boot; then list_first_boot; else list_change; fi
    step "Reporting the files" report_files
    step "Checking cluster DNS" check_dns "has DNS_CHECKS" "has ADDONS"
}

list_first_boot() {
    step "Installing the files" activate_release
    list_runtime
    step "Finding a place in etcd" find_place "has ETCD_DATA"
    step "Starting the control plane" start_control_plane
    step "Waiting for etcd to catch up" promote_etcd "has ETCD_DATA"
    step "Waiting for the API server" await_api
    step "Starting the reconciler" start_services
    # Its restart ends the back-off of a kubelet that has waited for the API.
    step "Waiting for kubelet" update_kubelet
    step "Giving the administrators their rights" grant_admins
    at addons
    step "Applying the add-ons, unless another controller has" apply_first_addons "has ADDONS"
    step "Waiting for the control plane" await_control_plane
    at end
    step "Noting what these files list" note_listed "has ADDONS"
    list_commit
}

list_commit() {
    step "Giving $ADMIN_USER a kubeconfig" give_admin_kubeconfig "has ADMIN_USER"
    step "Waiting for the API to know this node" report_record
    step "Committing the release" commit_release
    step "Noting the revision in the cluster" note_revision
}

# A restore is not a first boot, even on an empty disk.
is_first_boot() {
    ! is_update && ! has RESTORE
}

# UNIT [FILE...]: restarts it if it or one of the files has changed.
keep_running() {
    if is_stale "$1" "/etc/systemd/system/$1" "${@:2}"; then
        systemctl restart "$1"
        mark_fresh "$1"
    fi
    systemctl start "$1"
}

start_services() {
    keep_running cluster-bootstrap-reconciler.service "$WORK/reconciler.sh"
    ! has RECIPIENT || keep_running cluster-bootstrap-backup.timer
}
