# shellcheck shell=bash
# host.hooks. They run when a node moves to other files, and never in a repair or on the way back.

at_fetch_3_hooks() {
    step "Running the hook beforeInstall" run_before_install "has_hook beforeInstall" hooks_are_due
    step "Noting that afterInstall has to run" owe_hook "has_hook afterInstall" hooks_are_due
}

# A controller that reaches no API server is not drained.
at_drain_hooks() {
    [[ -z $OWN_API || -n ${server:-} ]] || return 0
    step "Running the hook beforeDrain" run_before_drain "has_hook beforeDrain" is_update "is_changing kubernetes"
}

# Its name puts it after the other features' steps.
at_end_z_hooks() {
    step "Running the hook afterInstall" run_after_install "has_hook afterInstall" hooks_are_due "not has going_back"
}

at_reset_hooks() {
    step "Removing the hooks" remove_hooks
}

# NAME
has_hook() {
    [ -e "$RELEASE/files$WORK/host/hooks/$1" ]
}

# A change that has no way back leaves its release in place when it fails, and the stamp with it.
hooks_are_due() {
    ! is_update || grep -qsxF "$DIGEST" "$WORK/stamps/hook-owed" ||
        [ "$(grep ^DIGEST= "$WORK/current/release.env" | tail -n1)" != "DIGEST=$DIGEST" ]
}

owe_hook() {
    echo "$DIGEST" >"$WORK/stamps/hook-owed"
}

# NAME. It gets no part in the lock, which a program that it leaves running would hold for ever.
run_hook() {
    local command=(bash -eo pipefail "$RELEASE/files$WORK/host/hooks/$1") first=yes ended=0
    [ "$(head -c2 "${command[-1]}")" != '#!' ] || command=("${command[-1]}")
    ! is_update || first=no
    (cd / && NODE_NAME=$NAME NODE_ROLE=$(record_field "$RECORD" role) FIRST_BOOT=$first timeout -k 10 "$TIMEOUT" "${command[@]}" 9>&-) || ended=$?
    ((ended != 124)) || die "The hook $1 did not end within $TIMEOUT seconds, which is host.startupTimeoutSeconds."
    ((ended == 0)) || die "The hook $1 failed with status $ended."
}

run_before_install() {
    run_hook beforeInstall
}

run_before_drain() {
    run_hook beforeDrain
}

run_after_install() {
    run_hook afterInstall
    rm -f "$WORK/stamps/hook-owed"
}

remove_hooks() {
    rm -rf "$WORK/host/hooks"
    rmdir "$WORK/host" 2>/dev/null || true
}
