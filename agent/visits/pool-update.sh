# shellcheck shell=bash
# On a controller: updates one member of a pool through a Job, whose pod runs pool-member.sh. See operations/apply/pools.ts.
# Each line of output is "log TEXT", "note TEXT", "status NUMBER", "gone", "removed JOB" or "running NODE".
# If this script is killed the Job goes on, and the cluster removes it, with its Secret, some time after it has ended.

# The variables that `kube` needs.
load_release() {
    RELEASE=$(realpath -e "$WORK/current" 2>/dev/null) ||
        die "This controller runs no release of this version. Update the controllers first."
    # shellcheck disable=SC1091
    . "$RELEASE/release.env"
    PATH=$SEARCH_PATH:$PATH
}

system_kube() {
    kube --namespace=kube-system --request-timeout=15s "$@"
}

# JOB. Its owner would take the Secret along, but only while the controller manager runs.
remove_job() {
    system_kube delete "secret/$1" "job/$1" --ignore-not-found --wait=false >/dev/null
}

# NODE: prints "UID POOL READY", or nothing for a Node that is gone or going.
describe_node() {
    kube get node --ignore-not-found --request-timeout=15s -o go-template='{{if not .metadata.deletionTimestamp}}{{.metadata.uid}} {{or (index .metadata.labels "node-restriction.kubernetes.io/pool") "-"}} {{range .status.conditions}}{{if eq .type "Ready"}}{{.status}}{{end}}{{end}}{{end}}' -- "$1"
}

# Prints "JOB NODE STATE" for each Job of ours. The state is Complete, Failed, or empty.
list_jobs() {
    system_kube get jobs --selector="$JOB_LABEL" -o go-template='{{range .items}}{{.metadata.name}} {{.spec.template.spec.nodeName}} {{range .status.conditions}}{{if and (eq .status "True") (eq .type "Complete" "Failed")}}{{.type}}{{end}}{{end}}{{"\n"}}{{end}}'
}

# JOB: prints "POD PHASE" of its newest pod.
newest_pod() {
    system_kube get pods --selector="batch.kubernetes.io/job-name=$1" --sort-by=.metadata.creationTimestamp \
        -o go-template='{{range .items}}{{.metadata.name}} {{.status.phase}}{{"\n"}}{{end}}' | tail -n1
}

# POD
pod_result() {
    system_kube get pod "$1" -o 'jsonpath={.status.containerStatuses[0].state.terminated.message}'
}

# JOB: prints the last thing that the cluster has said against it or its pod.
explain_job() {
    {
        system_kube get events --field-selector=type=Warning --sort-by=.metadata.creationTimestamp \
            -o 'jsonpath={range .items[*]}{.involvedObject.name} {.message}{"\n"}{end}' | grep "^$1" | cut -d' ' -f2- | tail -n2
        [ -z "$pod" ] || system_kube get pod "$pod" -o 'jsonpath={.status.message} {.status.containerStatuses[0].state.*.message}' | tail -n3
    } 2>/dev/null | tr '\n' ' '
}

# Sets `ready`. Ends the run if the Node has left, or if another machine has taken its name.
look_at_node() {
    local found uid pool
    found=$(describe_node "$MEMBER") || return
    read -r uid pool ready <<<"$found"
    if [[ -z $uid || $uid != "${member_uid:=$uid}" ]]; then
        [ -z "$job" ] || remove_job "$job"
        echo gone
        exit 0
    fi
    [ "$pool" = "$POOL" ] || give_up "$MEMBER is not a member of the pool $POOL, so it does not get that pool's files."
}

# MESSAGE
give_up() {
    [ -z "$job" ] || remove_job "$job"
    die "$1"
}

# FUNCTION that asks the API: retries it while the API is away.
patiently() {
    local end=$((SECONDS + PATIENCE))
    until "$@"; do
        ((SECONDS < end)) || die "The API does not answer on this controller. If install.sh has started on $MEMBER, it goes on."
        sleep 1
    done
}

await_ready_node() {
    local end=$((SECONDS + START_SECONDS))
    while patiently look_at_node && [ "$ready" != True ]; do
        ((SECONDS < end)) || die "$MEMBER is not Ready, so it was not updated. Repair the machine, or delete its Node."
        sleep 1
    done
}

# Sets `state`, `pod` and `phase`.
look_at_job() {
    local jobs newest
    jobs=$(list_jobs) || return
    newest=$(newest_pod "$job") || return
    read -r _ _ state < <(grep "^$job " <<<"$jobs") || state=Removed
    read -r pod phase <<<"$newest"
}

# With numbered lines on standard input: passes on those that are new.
pass_on_lines() {
    local line number
    while IFS= read -r line; do
        [[ $line =~ ^([1-9][0-9]*)\ (.*)$ ]] || continue
        number=${BASH_REMATCH[1]}
        ((number > seen)) || continue
        ((number == seen + 1)) || echo "log ($((number - seen - 1)) lines could not be fetched. They are in $LOG on $MEMBER.)"
        echo "log ${BASH_REMATCH[2]}"
        seen=$number
    done
}

# The kubelet serves the log, and is away for a while in most updates.
pass_on_log() {
    pass_on_lines < <(system_kube logs "$pod" --request-timeout=5s 2>/dev/null)
}

# FUNCTION to call while the pod runs. Waits for `job`, and sets `failure` unless its pod has a result.
# A restart makes a Node unready for a moment. A bad change does so until the script has given up and gone back.
follow_job() {
    local last_ready=$SECONDS last_running=$SECONDS was_ready=True
    failure=
    while :; do
        patiently look_at_node
        patiently look_at_job
        [ "$phase" != Succeeded ] || return 0
        if [ "$ready" = True ]; then
            last_ready=$SECONDS
            [ "$phase" != Running ] || { last_running=$SECONDS && "$1"; }
        else
            last_running=$SECONDS
            [ "$was_ready" != True ] || echo "note Waiting for $MEMBER to be Ready again"
        fi
        was_ready=$ready
        if [ "$state" = Removed ]; then
            failure="The Job $job was deleted before it had ended. If install.sh has started on $MEMBER, it goes on."
        elif [ -n "$state" ]; then
            failure="The Job $job ended without a result: $(explain_job "$job")See $LOG on $MEMBER."
        elif ((SECONDS - last_running > START_SECONDS)); then
            failure="The pod of the Job $job did not start on $MEMBER within $START_SECONDS s: $(explain_job "$job")See its kubelet's log."
        elif ((SECONDS - last_ready > UNREADY_SECONDS)); then
            give_up "$MEMBER stopped being Ready during its update, and has not come back in $UNREADY_SECONDS s. Repair the machine, or delete its Node."
        fi
        [ -z "$failure" ] || return 0
        sleep 1
    done
}

# Sets `job` to one that has not ended on this member and is not among those `awaited`, or to nothing.
find_earlier_job() {
    local jobs node ended
    jobs=$(list_jobs) || return
    while read -r job node ended; do
        [[ $node != "$MEMBER" || -n $ended || $awaited == *" $job "* ]] || return 0
    done <<<"$jobs"
    job=
}

# An earlier run may have had other files, so its result is not ours. Its Job is left for whoever may still be reading it.
await_earlier_jobs() {
    local awaited=' '
    while patiently find_earlier_job && [ -n "$job" ]; do
        echo "note Waiting for an earlier update, the Job $job"
        follow_job true
        [ -z "$failure" ] || patiently remove_job "$job"
        awaited+="$job "
    done
}

# Debian and Ubuntu have it only on amd64. A runtime would create it, and their packages then refuse to be upgraded.
has_lib64() {
    [[ ! $(kube get node -o 'jsonpath={.status.nodeInfo.architecture} {.status.nodeInfo.osImage}' -- "$MEMBER") =~ ^arm64\ (Debian|Ubuntu) ]]
}

# The Job comes first, so that the Secret never exists without its owner. printf is no process, and has no command line.
create_job() {
    local uid reason object=$JOB_OBJECT
    has_lib64 || object=$JOB_WITHOUT_LIB64
    job=$JOB
    uid=$(printf %s "$object" | system_kube create --validate=false -f - -o 'jsonpath={.metadata.uid}') ||
        give_up "The API did not take the Job that updates $MEMBER."
    reason=$(printf %s "${SECRET_OBJECT/@OWNER@/$uid}" | system_kube create --validate=false -f - 2>&1 >/dev/null) ||
        give_up "The API did not take the Secret for the update of $MEMBER: ${reason:0:300}"
}

read_result() {
    result=$(pod_result "$pod")
}

update_pool_member() {
    local job='' member_uid='' seen=0 ready state pod phase failure result
    load_release
    await_ready_node
    await_earlier_jobs
    await_ready_node
    create_job
    follow_job pass_on_log
    [ -z "$failure" ] || give_up "$failure"
    pass_on_log
    patiently read_result
    [[ ${result%%$'\n'*} =~ ^[0-9]+$ ]] || give_up "The pod $pod left no exit status. See $LOG on $MEMBER."
    pass_on_lines <<<"$result"
    remove_job "$job" || true
    echo "status ${result%%$'\n'*}"
}

# A Job that is at work stays, so that the next update of its member waits for it.
sweep_jobs() {
    local jobs job node state newest found
    load_release
    jobs=$(list_jobs) || exit
    while read -r job node state; do
        [ -n "$job" ] || continue
        newest=$(newest_pod "$job") || exit
        found=$(describe_node "$node") || exit
        if [[ -z $state && $newest == *" Running" && $found == *" True" ]]; then
            echo "running $node"
        else
            remove_job "$job" || exit
            echo "removed $job"
        fi
    done <<<"$jobs"
}
