# shellcheck shell=bash
# Migrating Secrets to, from and between KMS plugins. A record's `kms` lists the providers whose Secrets etcd may hold,
# the one that writes first: see core/pki/kms.ts. Its `kmsInPods` names the plugins that a static pod of ours runs.

# RECORD
kms_of() {
    local providers
    providers=$(record_field "$1" kms)
    echo "${providers:-own}"
}

# LIST ITEM
kms_lists() {
    [[ ,$1, == *",$2,"* ]]
}

# PROVIDERS OTHER-PROVIDERS
read_each_other() {
    kms_lists "$1" "${2%%,*}" && kms_lists "$2" "${1%%,*}"
}

check_kms_phase() {
    local old new
    old=$(kms_of "$before") new=$(kms_of "$RECORD")
    read_each_other "$old" "$new" ||
        refuse "apiServer.kms: going from $old to $new would leave Secrets unreadable. Use cluster-bootstrap apply, or take each phase of apiServer.kmsMigration to every controller in turn."
}

check_kms_pods() {
    local provider name
    for provider in $(kms_of "$before" | tr , ' '); do
        name=${provider%%@*}
        kms_lists "$(kms_of "$RECORD")" "$provider" || continue
        kms_lists "$(record_field "$before" kmsInPods)" "$name" || continue
        kms_lists "$(record_field "$RECORD" kmsInPods)" "$name" ||
            refuse "These files remove the static pod of the KMS plugin $name, which Secrets still need. Keep it in staticPods until the migration away from it has ended."
    done
}

# Prints each Node's name and record.
list_kms_records() {
    kube get nodes -o jsonpath='{range .items[*]}{.metadata.name} {.metadata.annotations.cluster-bootstrap/record}{"\n"}{end}'
}

# An API server whose plugin is down is not ready, but answers. So the way back from a plugin that is lost stays open.
check_kms_peers() {
    local records node record why=
    records=$(list_kms_records) ||
        refuse "No API server answers, so the other controllers' KMS plugins cannot be checked. Mend the cluster first."
    while read -r node record; do
        [[ $node != "$NAME" && $record == *role=controller* ]] || continue
        read_each_other "$(kms_of "$record")" "$(kms_of "$RECORD")" || why+="$node is at $(kms_of "$record"). "
    done <<<"$records"
    [ -z "$why" ] ||
        refuse "apiServer.kms: these files have $(kms_of "$RECORD"), and ${why}Secrets would be unreadable there or here. Go back one phase and run every controller's script, or delete the Node of a machine that is gone."
}

# A restore brings its own Secrets, which restore.sh checks. A member that joins anew has to fit only the cluster.
at_guard_kms() {
    ! has RESTORE || return 0
    has outcast || check_kms_phase
    check_kms_pods
    ! is_changing kms || check_kms_peers
}

# A controller that founds the cluster finds no API.
check_kms_before_joining() {
    find_api || return 0
    await "the administrator's rights" list_kms_records
    check_kms_peers
    forget_migration
}

at_pull_kms() {
    step "Checking the other controllers' KMS plugins" check_kms_before_joining is_first_boot
}

is_dropping_provider() {
    local provider
    for provider in $(kms_of "$before" | tr , ' '); do
        kms_lists "$(kms_of "$RECORD")" "$provider" || return 0
    done
    return 1
}

# Every controller now writes with a provider that stays. Whatever changes that again clears the note first.
migrate_secrets_once() {
    [ "$(cluster_note migratedTo)" != "$(kms_of "$RECORD")" ] || { say "Another controller has." && return; }
    await "Secrets to be rewritten" rewrite_secrets
    await "the API" set_cluster_note migratedTo "$(kms_of "$RECORD")"
}

forget_migration() {
    await "the API" set_cluster_note migratedTo ""
}

# Some phases restart nothing, and still must not run beside another controller's. That may have run during the wait.
at_cluster_kms() {
    is_changing kms || return 0
    step "Waiting for this controller's turn" take_turn "not is_disruptive"
    step "Checking the other controllers' KMS plugins" check_kms_peers
    step "Migrating the Secrets, unless another controller has" migrate_secrets_once is_dropping_provider
    step "Noting that Secrets will have to be migrated" forget_migration "not is_dropping_provider"
}
