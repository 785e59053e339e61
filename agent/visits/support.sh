# shellcheck shell=bash
# What `support` reads on a machine. It changes nothing and writes no file, since the disk may be full.
# Each line of output is "KIND NAME GZIP-IN-BASE64 end". Only the kind `part` goes into the archive. The others come
# first, and tell operations/support/secrets.ts what to take out of it.

# KIND NAME, with the content on standard input.
send() {
    echo "$1 $2 $(gzip | base64 -w0) end"
}

# COUNT. A long line is left out whole: of one that is cut, half a secret might stay.
last_lines() {
    tail -n "$1" | awk '{ print (length($0) > 8000 ? "(a line of " length($0) " bytes is left out)" : $0) }'
}

# NAME COMMAND...
part() {
    local count=20000
    [[ $1 != *.log ]] || count=$MOST_LINES
    "${@:2}" 2>&1 | last_lines "$count" | send part "$1"
}

# PROGRAM [ARGUMENT...], under a heading.
show() {
    echo "\$ $*"
    timeout -k 2 10 "$@"
    (($? != 124)) || echo "(no answer in 10 s)"
    echo
}

# KIND FILE
send_file() {
    [ ! -f "$2" ] || send "$1" - <"$2"
}

# RELEASE
send_secrets_of() {
    local path own=$1/files$WORK
    while IFS= read -r path; do send_file secret "$1/files$path"; done < <(cat "$own/host/files")
    for path in "$own"/host/hooks/* "$own"/{node-name,provider-id}.sh; do send_file secret "$path"; done
    # shellcheck disable=SC1091
    (HOOK=() && . "$1/release.env" && printf '%s\n' "${HOOK[@]}") | send secret -
    send_file urls "$1/release.env"
    send_file public "$own/host/files"
    while IFS= read -r path; do
        send_file config "$path"
    done < <(find "$1/files" "$1/pods" -type f ! -name '*.crt' ! -name '*.key' ! -name definitions.yaml)
}

send_secrets() {
    local path
    for path in "$WORK"/releases/*; do send_secrets_of "$path"; done
    # What a node of format 1 has in place of a release.
    for path in /etc/kubernetes/*.{conf,env} /etc/containerd/config.toml "$PKI/encryption-config.yaml"; do
        send_file config "$path"
    done
}

# A hook may print a secret that it has fetched, and that nobody here knows.
without_hook_output() {
    awk '/^[0-9:]+ ([A-Z][a-z]+ing |Finished$)|^The hook [a-zA-Z]+ (failed|did not end) |^Failed at "/ { hidden = 0 }
        !hidden { print }
        /^[0-9:]+ Running the hook / { hidden = 1; print "(its output is left out)" }'
}

print_log() {
    cat "$LOG.old" "$LOG" 2>/dev/null | without_hook_output
}

print_system() {
    show date -u
    show cat /etc/os-release /proc/version /proc/uptime /proc/loadavg
    show grep -E '^(Mem|Swap)' /proc/meminfo
    show df -hl
    show df -il
    show timedatectl show
    show ip -br address
    show ip route
    show ip -6 route
    show ss -ltn
    show kubelet --version
    show "$CRI" --version
}

print_units() {
    show systemctl list-units --all --no-pager 'cluster-bootstrap*' 'kubelet*' "$CRI*"
    show systemctl list-timers --all --no-pager 'cluster-bootstrap*'
    show systemctl list-units --failed --no-pager
}

print_releases() {
    show ls -l --full-time "$WORK" "$WORK/releases" "$WORK/stamps" /etc/kubernetes/manifests
    show grep -sH . "$WORK/record" "$WORK/pending"
    show grep -sE '^(DIGEST|RECORD)=' "$WORK"/{current,previous,fallback}/release.env
}

print_certificates() {
    local file
    for file in "$PKI"/*.crt /var/lib/kubelet/pki/*-current.pem; do
        [ ! -e "$file" ] || { echo "$file" && openssl x509 -noout -subject -issuer -dates -in "$file" && echo; }
    done
}

# journalctl's MATCH...
print_journal() {
    timeout -k 2 20 journalctl --no-pager --utc -o short-iso -n "$MOST_LINES" "$@"
}

send_journals() {
    local unit
    for unit in kubelet "$CRI"; do part "journal/$unit.log" print_journal -u "$unit"; done
    for unit in /etc/systemd/system/cluster-bootstrap-*.service; do
        [ -e "$unit" ] || continue
        unit=$(basename "$unit" .service)
        if [ "$unit" = cluster-bootstrap-backup ]; then
            # Only what systemd says of it, since the hook writes there too.
            part "journal/$unit.log" print_journal "UNIT=$unit.service"
        else
            part "journal/$unit.log" print_journal -u "$unit"
        fi
    done
    part journal/kernel.log print_journal -k -p warning
}

# The newest logs of the control plane and the add-ons, and none of the user's pods.
send_pod_logs() {
    local file name files
    files=(/var/log/pods/{kube,calico}-system_{etcd,kube-{apiserver,controller-manager,scheduler,proxy},kubelet,haproxy,coredns,calico,cilium}-*/*/*.log)
    # shellcheck disable=SC2012
    while read -r file; do
        [[ $file =~ /[a-z-]+_([^/]+)_([^/_]{1,8})[^/_]*/([^/]+)/([0-9]+\.log)$ ]] || continue
        name=${BASH_REMATCH[1]}-${BASH_REMATCH[2]}/${BASH_REMATCH[3]}-${BASH_REMATCH[4]}
        part "pods/$name" tail -n "$MOST_LINES" "$file"
    done < <(ls -t "${files[@]}" 2>/dev/null | head -n 40)
}

# PATH [OPTION...]
ask_etcd() {
    echo "\$ $1"
    tls_curl "$PKI"/{etcd-maintenance.crt,etcd-maintenance.key,etcd-ca-bundle.crt} "https://127.0.0.1:$ETCD_PORT$1" --no-fail -m4 "${@:2}"
    echo
}

# Its port for metrics answers also when the certificates have expired, and its peer port without a quorum.
print_etcd() {
    local record metrics=http://127.0.0.1:$ETCD_METRICS_PORT
    record=$(cat "$WORK/record")
    show curl -sS -m4 --noproxy '*' -w '\n' "$metrics/health"
    ask_etcd /v3/maintenance/status -d '{}'
    ask_etcd /v3/maintenance/alarm -d '{"action":"GET"}'
    echo "\$ members: ID, name, peer URL, started, learner"
    NAME=$(record_field "$record" name) members_at "$(record_field "$record" etcdPeer)" "$PKI"
    echo
    curl -sS -m4 --noproxy '*' "$metrics/metrics" | grep -E '^etcd_(server|mvcc_db|disk|network_peer)_' | grep -v '_bucket{'
    show du -sh "$ETCD_FOLDER"*
}

print_backups() {
    # shellcheck disable=SC1091
    (BACKUPS='' && . "$WORK/current/release.env" && [ -n "$BACKUPS" ] && show ls -lA --full-time "$BACKUPS")
    echo "Taken, due and outcome: $(readlink "$WORK/stamps/backup")"
}

# ARGUMENT...: only tables, since whole objects hold what their owners have put there.
ask_api() {
    echo "\$ kubectl $*"
    timeout -k 2 15 kubectl --kubeconfig /dev/null -s "https://127.0.0.1:$API_PORT" --certificate-authority "$PKI/ca-bundle.crt" \
        --client-certificate "$PKI/admin.crt" --client-key "$PKI/admin.key" --cache-dir /dev/null --request-timeout=8s "$@"
}

send_api() {
    part api/ready.txt ask_api get --raw '/readyz?verbose'
    ask_api get namespace kube-system &>/dev/null || return 0
    part api/nodes.txt ask_api get nodes -o wide
    part api/kube-system.txt ask_api -n kube-system get pods,daemonsets,deployments,jobs,leases,configmaps -o wide
    part api/requests.txt ask_api get csr
    part api/events.txt ask_api -n kube-system get events --sort-by=.lastTimestamp
    part api/node-events.txt ask_api get events -A --field-selector involvedObject.kind=Node --sort-by=.lastTimestamp
}

collect_support() {
    PATH=$BIN:$PATH
    send_secrets 2>/dev/null
    part install.log print_log
    part releases.txt print_releases
    part certificates.txt print_certificates
    part units.txt print_units
    send_journals
    send_pod_logs
    part system.txt print_system
    if has ETCD_PORT; then
        part etcd.txt print_etcd
        part backups.txt print_backups
    fi
    ! has API_PORT || send_api
    echo "collected all"
}
