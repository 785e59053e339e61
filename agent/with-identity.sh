# shellcheck shell=bash
# kubelet.nodeNameCommand and kubelet.providerIdCommand. A Node can change neither, so each is asked until the machine
# has joined, and the answer is then kept where the kubelet's unit reads it.

# A member of a pool takes its name from HOSTNAME, in every run and on the way back.
[ ! -e /etc/kubernetes/node-name.env ] || HOSTNAME=$(cut -d= -f2 /etc/kubernetes/node-name.env)

at_fetch_identity() {
    local host
    host=$(uname -n)
    if [ -e /etc/kubernetes/node-name.env ] && has_joined && ! asks node-name && [ "$NAME" != "${host,,}" ]; then
        refuse "This is $NAME, and without kubelet.nodeNameCommand it would be ${host,,}. Put that back, or replace the machine."
    fi
}

at_host_identity() {
    step "Finding this node's name" find_node_name "asks node-name" "lacks_answer node-name"
    step "Finding this node's provider ID" find_provider_id "asks provider-id" "lacks_answer provider-id"
}

at_end_identity() {
    step "Forgetting this node's name" forget_node_name "is_left_over node-name"
    step "Forgetting this node's provider ID" forget_provider_id "is_left_over provider-id"
}

has_joined() {
    is_update || { has BY_TOKEN && [ -e "$CERT" ]; }
}

# QUESTION
asks() {
    [ -e "$RELEASE/files$WORK/$1.sh" ]
}

# QUESTION
lacks_answer() {
    ! has_joined || [ ! -e "/etc/kubernetes/$1.env" ]
}

# QUESTION
is_left_over() {
    ! asks "$1" && [ -e "/etc/kubernetes/$1.env" ]
}

# QUESTION VARIABLE PATTERN WHAT. An empty answer is asked for again, as from a metadata service that is not up yet.
# The answer is not quoted in an error, since a command that has gone wrong may print a credential.
try_question() {
    local answer
    answer=$(timeout 60 bash -eo pipefail "$WORK/$1.sh") || { echo "It ended with status $?." && return 1; }
    [[ $answer =~ ^[[:space:]]*([^[:space:]]*)[[:space:]]*$ ]] && answer=${BASH_REMATCH[1]}
    [ "$1" != node-name ] || answer=${answer,,}
    if [[ -z $answer || $answer == */ ]]; then
        echo "It printed nothing, or left out the last part."
        return 1
    elif [[ ! $answer =~ $3 || ($1 == node-name && ${#answer} -gt 63) ]]; then
        echo "$WORK/$1.sh must print $4, and nothing else. Run it with bash to see what it prints."
        return 9
    fi
    put_file 644 "/etc/kubernetes/$1.env" <<<"$2=$answer"
}

# One that an earlier attempt at the first boot has started still has the earlier answer.
stop_early_kubelet() {
    systemctl stop kubelet 2>/dev/null || true
}

find_node_name() {
    local label='[a-z0-9]([a-z0-9-]*[a-z0-9])?'
    if has_joined; then
        say "This machine has joined as $NAME, and keeps that name."
        put_file 644 /etc/kubernetes/node-name.env <<<"NODE_NAME=$NAME"
    else
        await kubelet.nodeNameCommand try_question node-name NODE_NAME "^$label(\.$label)*$" "a DNS name of at most 63 characters"
        NAME=$(cut -d= -f2 /etc/kubernetes/node-name.env)
        stop_early_kubelet
    fi
}

find_provider_id() {
    await kubelet.providerIdCommand try_question provider-id PROVIDER_ID '^[[:alnum:]][[:alnum:]:/._@+=,~%()-]*$' "one provider ID"
    has_joined || stop_early_kubelet
}

forget_node_name() {
    rm /etc/kubernetes/node-name.env
}

forget_provider_id() {
    rm /etc/kubernetes/provider-id.env
}
