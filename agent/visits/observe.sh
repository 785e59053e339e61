# shellcheck shell=bash
# What a machine runs, as lines of a word and its values. It changes nothing, and prints no file's content.
# A node of format 1 has a record and its files, but no release.

# URL [OPTION...], with the keys that are in place.
etcd_curl() {
    tls_curl "$PKI"/{etcd-maintenance.crt,etcd-maintenance.key,etcd-ca-bundle.crt} "$@" -g
}

has_release() {
    [ -e "$RELEASE/run" ]
}

is_busy() {
    [ -e "$WORK/lock" ] && ! flock -n "$WORK/lock" true
}

report_files() {
    local path paths=()
    while read -r path; do
        # Our own pods are reported as programs.
        [[ $path == /etc/kubernetes/manifests/* && ! -e $RELEASE/files$path ]] || paths+=("$path")
    done < <({ printf '%s\n' "${WANTED_PATHS[@]}" && cat "$WORK/optional-files"; } | sort -u | grep .)
    stat -Lc 'mode %a %n' "${paths[@]}"
    sha256sum -z "${paths[@]}" | tr '\0' '\n' | sed 's/^/file /'
    ! has_release || changed_files | sed 's/^/drift /'
}

report_units() {
    local unit line
    for unit in kubelet "$CRI" "${UNITS[@]}"; do
        systemctl -q is-active "$unit" || echo "down $unit"
    done
    # Its Node can be Ready for a minute more, or for as long as no controller manager runs.
    [[ -z ${BY_TOKEN:-} || $(openssl x509 -in "$CERT" -noout -checkend 0) != *"will expire"* ]] || echo "down kubelet"
    while read -r line; do
        [ -z "$line" ] || echo "program ${line%% *} $(sha256sum <<<"$line" | cut -c-64)"
    done <<<"${DOWNLOADS:-}"
}

# NAME: a pod counts as a program only if it runs as its release has it.
report_pod() {
    local manifest=/etc/kubernetes/manifests/$1.yaml mark
    if has_release && [ "$(pod_text "$1")" != "$(cat "$manifest")" ]; then
        echo "drift $manifest"
    elif [ "$1" = haproxy ]; then
        echo "program $1 $(sha256sum <"$manifest" | cut -c-64)"
    elif mark=$(mark_in "$manifest") && is_running "$mark"; then
        echo "program $1 $mark"
    fi
    if [ "$1" = haproxy ]; then
        return
    elif has_release; then
        is_serving "$1" >/dev/null || echo "down $1"
    else
        is_running "$1-[0-9a-f]" || echo "down $1"
    fi
}

report_pods() {
    local file
    if has_release; then
        for file in "$RELEASE"/pods/*.yaml; do [ ! -e "$file" ] || report_pod "$(basename "$file" .yaml)"; done
    else
        for file in /etc/kubernetes/manifests/{etcd,haproxy,kube-*}.yaml; do [ ! -e "$file" ] || report_pod "$(basename "$file" .yaml)"; done
    fi
}

# PEER URL
report_etcd() {
    local line url
    [ ! -d "$ETCD_FOLDER/member" ] || echo "data yes"
    while read -r line; do
        read -r _ _ url _ <<<"$line"
        if is_healthy "${url%:*}:$ETCD_PORT"; then echo "member $line yes"; else echo "member $line no"; fi &
    done < <(members_at "$1" "$PKI")
    wait
}

# Without a leader nothing can be done about a full etcd.
report_full_etcd() {
    local status
    status=$(etcd_curl "https://127.0.0.1:$ETCD_PORT/v3/maintenance/status" -m4 -d '{}')
    [[ $status == *alarm:*NOSPACE* && $status =~ \"leader\":\ *(\"[1-9][0-9]*\") ]] || return 0
    if [[ ${status// /} == *'"member_id":'"${BASH_REMATCH[1]}"* ]]; then echo "full leader"; else echo "full follower"; fi
}

# RECORD
report_controller() {
    local peer
    peer=$(record_field "$1" etcdPeer) NAME=$(record_field "$1" name)
    [ -z "$peer" ] || report_etcd "$peer"
    [ -z "$peer" ] || report_full_etcd
    sed -n 's|^member/|lists |p' "$WORK/addons/list"
    [ -z "$(retired)" ] || echo "retiring yes"
    echo "since $(stat -c %Y "$WORK/record")"
}

observe_machine() {
    local record
    exec 2>/dev/null
    RELEASE=$WORK/current UNITS=()
    # shellcheck disable=SC1091
    ! has_release || . "$RELEASE/release.env"
    ! is_busy || echo "busy yes"
    if record=$(cat "$WORK/record"); then
        echo "boot done"
        # A change that was cut short is one to repair.
        ! has_release || [ -e "$WORK/pending" ] || echo "digest $DIGEST"
        ((EPOCHSECONDS < ${NOT_AFTER:-EPOCHSECONDS + 1})) || echo "down certificates"
        report_files
        [ ! -e "$RELEASE/files$WORK/renewal/leaves" ] || report_renewed_leaves
        report_units
        report_pods
    elif [ -e "$WORK/stamps" ]; then
        echo "boot begun"
        record=${RECORD:-}
    fi
    [ -z "$record" ] || echo "record $record"
    [ "$(record_field "$record" role)" != controller ] || report_controller "$record"
    echo "end yes"
}
