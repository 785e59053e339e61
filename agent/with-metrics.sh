# shellcheck shell=bash
# host.metricsDirectory: a file for node-exporter's text-file collector. See core/node/metrics.ts.

has_metrics() {
    [ -e "$RELEASE/files/etc/systemd/system/cluster-bootstrap-metrics.timer" ]
}

had_metrics() {
    [ -L "$WORK/stamps/metrics-file" ]
}

is_rolling_back() {
    has going_back || has ROLLBACK
}

# A rollback is noted early, since it may never get to the end.
at_host_metrics() {
    step "Noting the rollback for the metrics" note_rollback has_metrics is_rolling_back
    step "Ending the metrics" stop_metrics "not has_metrics" had_metrics
}

at_end_metrics() {
    step "Writing the metrics" start_metrics has_metrics
}

at_reset_metrics() {
    step "Ending the metrics" stop_metrics
}

note_rollback() {
    touch "$WORK/stamps/rolled-back" || true
}

# The timer's restart has them written again soon, when the change is committed.
start_metrics() {
    is_rolling_back || rm -f "$WORK/stamps/rolled-back"
    systemctl -q enable cluster-bootstrap-metrics.timer
    systemctl restart cluster-bootstrap-metrics.timer
    systemctl start cluster-bootstrap-metrics.service || is_rolling_back ||
        die "The metrics cannot be written to host.metricsDirectory: $(journalctl -u cluster-bootstrap-metrics -t env -o cat -n2)"
}

stop_metrics() {
    systemctl -q disable --now cluster-bootstrap-metrics.timer 2>/dev/null || true
    systemctl stop cluster-bootstrap-metrics.service 2>/dev/null || true
    rm -f "$(readlink "$WORK/stamps/metrics-file")" "$WORK"/stamps/{metrics-file,rolled-back}
}

# NAME HELP [VALUE]
gauge() {
    printf '# HELP cluster_bootstrap_%s %s\n# TYPE cluster_bootstrap_%s gauge\n' "$1" "$2" "$1"
    [ -z "${3:-}" ] || echo "cluster_bootstrap_$1 $3"
}

# Prints "LABELS START END" for each certificate in use, as it is on the disk now. One that cannot be read ends at 0.
# Of a bundle only the first counts, which is the one that signs.
certificate_dates() {
    local file name text kind dates
    for file in "$RELEASE/files$PKI"/*.crt /var/lib/kubelet/pki/kubelet-{client,server}-current.pem; do
        [ -e "$file" ] || continue
        name=${file##*/} kind=leaf dates="0 0"
        if [[ $file == *.pem ]]; then kind=kubelet; else file=$PKI/$name; fi
        if text=$(openssl x509 -noout -startdate -enddate -ext basicConstraints -in "$file" 2>/dev/null); then
            [[ $text != *CA:TRUE* ]] || kind=ca
            dates=$(sed -n 's/^not[A-Za-z]*=//p' <<<"$text" | date -uf- +%s | xargs)
        fi
        echo "{name=\"${name%.*}\",kind=\"$kind\"} $dates"
    done
}

print_backup_metrics() {
    local taken due outcome
    read -r taken due outcome < <(backup_state)
    gauge backup_last_success_timestamp_seconds "When the last verified backup was taken, or 0." "$taken"
    gauge backup_due_timestamp_seconds "When the next backup is due, or 0." "$due"
    gauge backup_failed "Whether the last attempt gave no backup." "$([ "$outcome" = failed ] && echo 1 || echo 0)"
    gauge backup_hook_failed "Whether the hook failed on the last backup." "$([ "$outcome" = hook ] && echo 1 || echo 0)"
}

print_metrics() {
    local dates key labels="files=\"$DIGEST\""
    dates=$(certificate_dates)
    gauge certificate_start_timestamp_seconds "When a certificate on the disk begins."
    awk '{ print "cluster_bootstrap_certificate_start_timestamp_seconds" $1, $2 }' <<<"$dates"
    gauge certificate_expiry_timestamp_seconds "When a certificate on the disk ends, or 0 if it cannot be read."
    awk '{ print "cluster_bootstrap_certificate_expiry_timestamp_seconds" $1, $3 }' <<<"$dates"
    for key in revision role kubernetes etcd; do labels+=",$key=\"$(record_field "$RECORD" $key)\""; done
    gauge release_info "The release that this machine runs."
    echo "cluster_bootstrap_release_info{$labels} 1"
    gauge change_pending "Whether a change has begun and not ended." "$([ -e "$WORK/pending" ] && echo 1 || echo 0)"
    gauge rollback_timestamp_seconds "When the last change was taken back, or 0 once one has succeeded." \
        "$(stat -c %Y "$WORK/stamps/rolled-back" 2>/dev/null || echo 0)"
    [ ! -e "$RELEASE/files$WORK/backup.sh" ] || print_backup_metrics
    gauge metrics_timestamp_seconds "When these metrics were written." "$EPOCHSECONDS"
}

# FOLDER, for the timer. The collector reads only names that end in .prom, so it never sees half a file.
write_metrics() {
    local file=$1/cluster-bootstrap.prom earlier text
    set_up_shell
    text=$(print_metrics)
    earlier=$(readlink "$WORK/stamps/metrics-file") || true
    [[ -z $earlier || $earlier == "$file" ]] || rm -f "$earlier"
    put_file 644 "$file" <<<"$text"
    [ "$earlier" = "$file" ] || ln -sfn "$file" "$WORK/stamps/metrics-file"
}
