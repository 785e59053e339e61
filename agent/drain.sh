# shellcheck shell=bash
# A kubelet may cordon its own Node but cannot drain it, so it asks the reconciler.

# LABEL UNSCHEDULABLE, as JSON
set_drain() {
    own_node '{"metadata":{"labels":{"cluster-bootstrap/drain":'"$1"'},"annotations":{"cluster-bootstrap/drain-waits-for":null}},"spec":{"unschedulable":'"$2"'}}'
}

is_drained() {
    local node
    node=$(own_node) || return
    [[ ! $node =~ \"cluster-bootstrap/drain\":\ *\"done\" ]] || return 0
    if [[ $node =~ \"cluster-bootstrap/drain-waits-for\":\ *\"([^\"]*) ]]; then
        echo "${BASH_REMATCH[1]}"
    else
        echo "See journalctl -u cluster-bootstrap-reconciler on the controllers."
    fi
    return 1
}

# A node that someone else had cordoned stays so.
drain_node() {
    local node cordoned=null
    node=$(own_node)
    [[ ! $node =~ \"unschedulable\":\ *true ]] || cordoned=true
    [ -e "$WORK/cordoned" ] || put_file 600 "$WORK/cordoned" <<<$cordoned
    await "the API" set_drain '"requested"' true
    await "the drain" is_drained
}

uncordon_node() {
    [ -e "$WORK/cordoned" ] || return 0
    await "the API" set_drain null "$(<"$WORK/cordoned")"
    rm -f "$WORK/cordoned"
}
