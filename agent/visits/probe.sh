# shellcheck shell=bash
# What the pods of `verify` do. They have the node's /usr and none of its /etc, and are not root.

# NAME PORT: logs its name, and answers each connection with that and a line of many packets.
serve() {
    echo "$1 started"
    SYSTEMD_LOG_LEVEL=warning exec systemd-socket-activate --listen "$2" --accept --inetd printf '%s\n%16384s\n' "$1" end
}

# ADDRESS PORT: prints "connected", then the name that answers, then "end" once all has arrived.
fetch() {
    # shellcheck disable=SC2016
    timeout 5 bash -c 'exec 3<>"/dev/tcp/$0/$1" && echo connected && read -r name <&3 && echo "$name" && read -r end <&3 && echo "$end"' "$@"
}

# ADDRESS PORT: prints "connected".
reach() {
    # shellcheck disable=SC2016
    timeout 5 bash -c 'exec 3<>"/dev/tcp/$0/$1" && echo connected' "$@"
}

# NAME: prints its addresses, or else the servers that were asked.
resolve() {
    timeout 8 getent ahosts "$1" || { grep ^nameserver /etc/resolv.conf >&2 && return 1; }
}
