# shellcheck shell=bash
# Whether machines reach each other's ports.

# SECONDS ADDRESS:PORT...: listens for at most that long, and prints the ID of the process once every port is open.
# The kernel completes connections by itself, so no program has to answer them.
start_listening() {
    local address options=() pid
    for address in "${@:2}"; do options+=(-l "$address"); done
    timeout "$1" systemd-socket-activate "${options[@]}" sleep "$1" &>/dev/null &
    pid=$!
    for address in "${@:2}"; do
        until [ -n "$(ss -Hltn "src $address")" ]; do
            kill -0 $pid 2>/dev/null || return 1
            ((SECONDS < 5)) || { kill $pid && return 1; }
            sleep 0.05
        done
    done
    echo "listening $pid"
}

# PID
is_listening() {
    grep -qsa systemd-socket-activate "/proc/$1/cmdline"
}

# PID: fails if it had ended before. `timeout` ends after its child, so the ports are free when this returns.
stop_listening() {
    is_listening "$1" && kill "$1" || return 1
    while is_listening "$1"; do sleep 0.05; done
}

# HOST PORT
connect() {
    # shellcheck disable=SC2016
    timeout "$LIMIT" bash -c ': <>"/dev/tcp/$0/$1"' "$1" "$2" 2>&1
}

# HOST PORT. A busy machine can miss the limit once.
try_port() {
    local error result
    error=$(connect "$1" "$2") || error=$(connect "$1" "$2")
    case $?:$error in
    0:*) result=open ;;
    124:*) result=silent ;;
    *"Connection refused"*) result=refused ;;
    *"No route to host"* | *"is unreachable"* | *"Permission denied"* | *"not permitted"*) result=unreachable ;;
    *) result=unknown ;;
    esac
    echo "port $1 $2 $result"
}

# HOST PORT [HOST PORT...]
try_ports() {
    while (($#)); do
        try_port "$1" "$2" &
        shift 2
    done
    wait
}
