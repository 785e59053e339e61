# shellcheck shell=bash
# On a controller, for ClusterRollout: brings a pool's members to POOL_DIGEST, AT_ONCE at a time, with pool-update.sh.
# It ends with the status of the first member that fails, once the others of its batch have ended.

# Sets `members` to a line "NAME UID READY DIGEST" for each member that is not being deleted.
list_members() {
    members=$(kube get nodes --selector="node-restriction.kubernetes.io/pool=$POOL" -o go-template='{{range .items}}{{if not .metadata.deletionTimestamp}}{{.metadata.name}} {{.metadata.uid}} ready={{range .status.conditions}}{{if eq .type "Ready"}}{{.status}}{{end}}{{end}} {{with .metadata.annotations}}{{or (index . "cluster-bootstrap/files") ""}}{{end}}{{"\n"}}{{end}}{{end}}')
}

# Sets `batch` to the next members, and `unready` to the outdated ones that no Job can reach.
choose_batch() {
    local members name uid ready digest
    patiently list_members
    batch=() unready=()
    while read -r name uid ready digest; do
        [[ -n $name && $digest != "$POOL_DIGEST" ]] || continue
        if [ "$ready" != ready=True ]; then
            unready+=("$name")
        elif [ -n "${tried[$uid]:-}" ]; then
            die "$name does not report the pool's files, though its script has ended well. Is another rollout under way?"
        elif ((${#batch[@]} < AT_ONCE)); then
            batch+=("$name")
            tried[$uid]=yes
        fi
    done <<<"$members"
}

# With the output of update_pool_member on standard input: shows it, and returns the script's status.
report_member() {
    local line outcome=1
    while IFS= read -r line; do
        case $line in
        "status "*) outcome=${line#status } ;;
        gone) outcome=0 && echo "$MEMBER: It has left the cluster." ;;
        "log "* | "note "*) echo "$MEMBER: ${line#* }" ;;
        *) echo "$MEMBER: $line" ;;
        esac
    done
    return "$outcome"
}

# NAME, in a subshell. The objects have @MEMBER@ and @JOB@ in place of the names.
roll_member() {
    local object
    MEMBER=$1
    JOB=$JOB_PREFIX$(od -An -N6 -tx1 /dev/urandom | tr -d ' ')
    for object in JOB_OBJECT JOB_WITHOUT_LIB64 SECRET_OBJECT; do
        printf -v "$object" %s "${!object//@JOB@/$JOB}"
        printf -v "$object" %s "${!object//@MEMBER@/$MEMBER}"
    done
    update_pool_member 2>&1 | report_member
}

roll_batch() {
    local index outcome failure=0 processes=()
    for index in "${!batch[@]}"; do
        roll_member "${batch[index]}" &
        processes[index]=$!
    done
    for index in "${!batch[@]}"; do
        wait "${processes[index]}"
        outcome=$?
        ((outcome != 0)) || continue
        echo "The update of ${batch[index]} ended with status $outcome, so the pool $POOL stops here." >&2
        ((failure != 0)) || failure=$outcome
    done
    return "$failure"
}

roll_pool() {
    local batch unready MEMBER="a member"
    local -A tried=()
    load_release
    while choose_batch && ((${#batch[@]} > 0)); do
        roll_batch || exit
    done
    echo "Every Ready member of the pool $POOL has its files."
    ((${#unready[@]} == 0)) ||
        echo "Not Ready, and so left on other files: ${unready[*]}. Replace them, or run the pool's install.sh on them."
}
