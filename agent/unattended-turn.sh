# shellcheck shell=bash
# For work that no script has started, and that can as well be done later.

# SECONDS that it may last. Fails unless an API server answers, and both this node's lock and the controllers' turn are
# free. They are held until the shell ends.
take_free_turn() {
    exec 9>"$WORK/lock"
    flock -n 9 && [[ $RELEASE -ef $WORK/current && -e $WORK/record && ! -e $WORK/pending ]] || return
    CONTROLLERS=${CONTROLLERS:-$ALL_CONTROLLERS}
    trap give_up_turn EXIT
    trap 'exit 129' HUP INT TERM
    : >"$WORK/turn"
    try_turn "$1" && has server
}
