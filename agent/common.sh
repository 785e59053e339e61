# shellcheck shell=bash
# The files of this folder hold only functions. A program gets those that its steps reach, and the upper-case
# variables that they name (see ../program.ts). A function that `await` retries runs without `set -e`.

say() {
    echo "$(date +%T) $*"
}

# MESSAGE [EXIT STATUS]
die() {
    echo "$1" >&2
    status=${2:-1}
    exit 1
}

name_failure() {
    echo "Step $step failed. The log is $LOG."
    exit "${status:-1}"
}

begin() {
    set -euo pipefail
    ((EUID == 0)) || die "Run this as root."
    umask 022
    export PATH=$SEARCH_PATH:$PATH LC_ALL=C
    mkdir -p "$WORK/stamps" "${LOG%/*}/"
    # A script that is piped into bash must not be read by the commands that it runs.
    exec </dev/null > >(tee -a "$LOG") 2>&1 9>"$WORK/lock"
    trap '(($?)) && name_failure' EXIT
    step=begin
    flock -w "$TIMEOUT" 9
}

no_options() {
    (($# == 0)) || { echo "This script takes no options." >&2 && exit 2; }
}

# install.sh may have finished the first boot while this waited for the lock.
check_first_boot() {
    [ ! -e "$WORK/record" ] || exit 0
}

run_steps() {
    for step; do
        say "$step"
        "$step"
    done
    say finished
}

# The time step that follows a first sync must not end a wait, so deadlines count from boot.
seconds_up() {
    cut -d. -f1 /proc/uptime
}

# WHAT COMMAND...
await() {
    local end=$(($(seconds_up) + TIMEOUT)) out
    until out=$("${@:2}" 2>&1); do
        (($(seconds_up) < end)) || die "Timed out waiting for $1. $out"
        sleep 1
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

# NAME FILE...: whether the files differ from those that NAME last started with. Restarts follow from this state and
# not from what one run wrote, so a run that was interrupted leaves none undone.
is_stale() {
    fresh=$(cat "${@:2}" 2>/dev/null | sha256sum) || true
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

# RECORD KEY
record_field() {
    [[ " $1" =~ \ $2=([^ ]*) ]] && echo "${BASH_REMATCH[1]}" || echo
}
