# shellcheck shell=bash
# install.sh --restore

# The folder holds the snapshot and the encryption keys in the clear.
clear_restore() {
    rm -rf "$ETCD_DATA-restore" /etc/kubernetes/manifests/etcd-restore.yaml
}

check_backup() {
    local saved folder=$ETCD_DATA-restore
    [[ ${RESTORE_TIME:-1700000000} =~ ^(1[7-9]|[2-9][0-9])[0-9]{8}$ ]] || refuse "RESTORE_TIME is not what date +%s prints."
    if has PLAN; then
        saved=$(tar -xOf "$RESTORE" record) || refuse "$RESTORE is not a whole, decrypted backup."
    else
        mkdir -m700 "$folder"
        tar -C "$folder" -xf "$RESTORE" record snapshot.db tls/encryption-config.yaml && snapshot_is_whole "$folder/snapshot.db" ||
            refuse "$RESTORE is not a whole, decrypted backup."
        saved=$(<"$folder/record")
    fi
    if [[ $(record_field "$RECORD" serviceCidr), != "$(record_field "$saved" serviceCidr)",* ]] ||
        [ "$(record_field "$saved" etcdStore)" != "$(record_field "$RECORD" etcdStore)" ] ||
        (($(minor_of "$saved" kubernetes) > $(minor_of "$RECORD" kubernetes))); then
        refuse "The backup has another service range or etcd prefix, or a newer Kubernetes."
    fi
    check_backup_plugins "$saved"
}

# RECORD of the backup. It holds our own keys, but nothing of a KMS plugin's.
check_backup_plugins() {
    local provider
    for provider in $(record_field "$1" kms | tr , ' '); do
        [[ $provider == own || ,$(record_field "$RECORD" kms), == *",$provider,"* ]] ||
            refuse "The backup's Secrets need the KMS plugin ${provider%%@*} at unix://${provider#*@}, which these files lack. Run it again with its key, name it in apiServer.kmsMigration.from with the phase write, and use those files."
    done
}

# FILE: prints the providers of an encryption configuration, less the plugins, which may be listed only once.
providers_with_keys() {
    sed '1,/providers:/d' "$1" | awk '/^ *- (kms|identity|secretbox|aescbc|aesgcm):/ { skip = /- kms:/ } !skip'
}

# The pod's second container starts only when the first has succeeded. A second log means that it has failed.
restore_has_ended() {
    is_running etcd-restore || compgen -G '/var/log/pods/kube-system_etcd-restore-*/restore/[1-9]*.log'
}

# Every controller builds the same new cluster from the snapshot, beside the one that runs. A pod of etcd's image does it.
# RESTORE_TIME, the same on all, sets this restore apart from an earlier one of the same snapshot: in etcd's IDs, so that
# the members of that one are strangers, and by a million revisions for each second since, so that no watch is ahead.
build_restored_data() {
    local pod token time=${RESTORE_TIME:-0}
    systemctl start kubelet
    await_stop "an earlier restore" etcd-restore KILL
    rm -rf /var/log/pods/kube-system_etcd-restore-*
    token=$(tail -c 8 "$ETCD_DATA-restore/snapshot.db" | od -An -tx1 | tr -d ' \n')
    pod=$(<"$WORK/etcd-restore.yaml")
    pod=${pod/@TOKEN@/$token${RESTORE_TIME:+-$time}}
    pod=${pod/@BUMP@/$((1000000000 + (time ? time - 1700000000 : 0) * 1000000))}
    put_file 600 /etc/kubernetes/manifests/etcd-restore.yaml <<<"${pod/@RUN@/$EPOCHSECONDS}"
    if ! (await "the snapshot to be restored" restore_has_ended) || ! is_running etcd-restore; then
        tail -qn3 /var/log/pods/kube-system_etcd-restore-*/restore/*.log || true
        journalctl -u kubelet -o cat -n300 | grep 'Error syncing pod.*etcd-restore' | tail -n3 || true
        die "The snapshot could not be restored, and nothing was stopped. etcd's image needs etcdutl, or before 3.6 etcdctl."
    fi
    rm /etc/kubernetes/manifests/etcd-restore.yaml
}

# The data that it replaces is kept.
restore_etcd() {
    mkdir -p "$ETCD_DATA"
    chmod 700 "$ETCD_DATA"
    [ ! -d "$ETCD_DATA/member" ] || mv "$ETCD_DATA/member" "$ETCD_DATA-before-restore-$EPOCHSECONDS"
    mv "$ETCD_DATA-restore/data/member" "$ETCD_DATA/"
    # The snapshot's Secrets may be under a key that has been dropped since.
    providers_with_keys "$ETCD_DATA-restore/tls/encryption-config.yaml" >>"$PKI/encryption-config.yaml"
    # The kubelet has seen revisions that are gone.
    rm -f "$WORK/stamps/kubelet"
}

finish_restore() {
    await "Secrets to be rewritten" rewrite_secrets
    install_release
    clear_restore
}
