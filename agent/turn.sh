# shellcheck shell=bash
# One controller changes at a time: the one that has created the ConfigMap cluster-bootstrap-turn.

# Prints the other controller that has the turn. It lapses when its holder has left, or has had it for too long.
turn_holder() {
    local turn holder
    turn=$(configmaps /cluster-bootstrap-turn 2>/dev/null) || return 0
    holder=$(json_field "$turn" holder)
    if [[ $holder != "$NAME" && " $CONTROLLERS " == *" $holder "* ]] && [ "$EPOCHSECONDS" -lt "$(json_field "$turn" until)" ]; then
        echo "$holder"
    elif ! has PLAN; then
        configmaps /cluster-bootstrap-turn -XDELETE -HContent-Type:application/json \
            -d"{\"preconditions\":{\"uid\":\"$(json_field "$turn" uid)\"}}" &>/dev/null || true
    fi
}

is_anothers_turn() {
    [ -n "$(turn_holder)" ]
}

# SECONDS that it may last. Without any API there is no turn to be had, and this run may be the repair.
try_turn() {
    local holder
    find_api || return 0
    holder=$(turn_holder)
    [ -z "$holder" ] || { echo "$holder has it." && return 1; }
    [ "$(create_configmap cluster-bootstrap-turn "\"holder\":\"$NAME\",\"until\":\"$((EPOCHSECONDS + $1))\"")" = 201 ]
}

# Much may have happened while this controller waited.
take_turn() {
    local longest=$((4 * TIMEOUT))
    : >"$WORK/turn"
    TIMEOUT=$((longest * $(wc -w <<<"$CONTROLLERS"))) await "this controller's turn" try_turn $longest
    check_cluster_order
    check_quorum
}

give_up_turn() {
    [ -e "$WORK/turn" ] || return 0
    ! find_api || turn_holder >/dev/null
    rm "$WORK/turn"
}
