# shellcheck shell=bash
# What every module uses.

say() {
    echo "$(date +%T) $*"
}

# MESSAGE [EXIT STATUS]
die() {
    echo "$1" >&2
    status=${2:-1}
    exit 1
}

# MESSAGE
refuse() {
    die "Refused, and nothing was changed. $1" 2
}

# VARIABLE
has() {
    [ -n "${!1:-}" ]
}

# The time step that follows a first sync must not end a wait, so deadlines count from boot.
seconds_up() {
    cut -d. -f1 /proc/uptime
}

# WHAT COMMAND...: retries the command, which runs without `set -e`. With the status 9 it says that waiting is useless.
await() {
    local end=$(($(seconds_up) + TIMEOUT)) output
    until output=$("${@:2}" 2>&1); do
        (($? != 9)) || die "$output"
        (($(seconds_up) < end)) || die "Timed out waiting for $1. $output"
        sleep 0.3
    done
}

# MODE PATH, with the content on standard input. The kubelet ignores the temporary file because of its dot.
put_file() {
    local new=${2%/*}/.${2##*/}.new
    mkdir -p "${2%/*}"
    (umask 077 && cat >"$new")
    chmod "$1" "$new"
    if [[ -f $2 && $(<"$new") == "$(<"$2")" ]]; then
        rm "$new"
        chmod "$1" "$2"
    else
        sync "$new"
        mv -f "$new" "$2"
    fi
}

# NAME FILE...: whether the files, as this release has them, differ from those that NAME last started with. Restarts
# follow from this and not from what one run wrote, so a run that was interrupted leaves none undone.
is_stale() {
    local file
    fresh=$(for file in "${@:2}"; do
        [[ $file == /dev/fd/* ]] || file=$RELEASE/files$file
        cat "$file" 2>/dev/null || true
    done | sha256sum)
    ! grep -qsxF "$fresh" "$WORK/stamps/$1"
}

# NAME, after is_stale
mark_fresh() {
    echo "$fresh" >"$WORK/stamps/$1"
}

# CERTIFICATE KEY CA URL [OPTION...]
tls_curl() {
    curl -sSf -m20 --noproxy '*' --cert "$1" --key "$2" --cacert "$3" "${@:4}"
}

# URL FILE. The URL goes in by a pipe, because it can hold a password.
fetch_url() {
    curl -fsSL --retry 5 --retry-connrefused --connect-timeout 20 -o "$2" -K- <<<"url=$1"
}

# RECORD KEY. A record is a line of KEY=VALUE words: see core/node/record.ts.
record_field() {
    [[ " $1" =~ \ $2=([^ ]*) ]] && echo "${BASH_REMATCH[1]}" || echo
}
