# shellcheck shell=bash
# The reconciler's part for kubelet.servingCertificates.

# NODE REQUEST: as judge_client, for a serving certificate. A Node reports its own addresses, so one that the
# inventory does not give it must be nobody else's.
judge_server() {
    local text names reported entry name node address users
    text=$(openssl req -noout -text <<<"$2") || return
    # A name with a line break in it could otherwise hide the ones after it.
    if [[ $(grep -cE 'Subject Alternative Name|Signature Algorithm' <<<"$text") != 2 ]] ||
        [[ ! $text =~ Alternative\ Name:\ *$'\n'\ *([^$'\n']*)$'\n'\ *Signature\ Algorithm ]]; then
        echo "the request is not a kubelet's"
        return
    fi
    IFS=, read -ra names <<<"${BASH_REMATCH[1]}"
    # shellcheck disable=SC2016
    reported=$(reconciler_kube get nodes -o go-template='{{range .items}}{{$n := .metadata.name}}{{$n}} {{$n}}{{"\n"}}{{range .status.addresses}}{{$n}} {{urlquery .address}}{{"\n"}}{{end}}{{end}}') || return
    for entry in "${names[@]}"; do
        [[ $entry =~ ^\ ?(DNS|IP\ Address):([0-9A-Za-z:.-]*[0-9A-Za-z])$ ]] || { echo "it asks for an odd name" && return; }
        canonical "${BASH_REMATCH[2]}"
        name=$plain users=
        [[ $name != "$1" && ${owners[$name]:-} != "$1" ]] || continue
        while read -r node address; do
            canonical "${address//%3A/:}"
            [[ $plain != "$name" || $users == "$node" ]] || users+=${users:+ }$node
        done <<<"$reported"
        if is_reserved "$name" || [ "$users" != "$1" ]; then echo "$name is not this node's alone" && return; fi
    done
}
