# shellcheck shell=bash
# The `restart` of host.files, but for pods. Each file in $WORK/host/restarts is named after a unit, the kubelet or the
# runtime, and lists the paths that it reads.

at_host_3_restarts() {
    local names
    names=$(stale_readers | paste -sd,)
    [ -z "$names" ] || step "Restarting what reads changed host files: ${names//,/, }" restart_readers
}

at_reset_2_restarts() {
    step "Restarting the units that read host files" reset_readers
}

# NAME
reader_is_stale() {
    local list=$RELEASE/files$WORK/host/restarts/$1 path
    is_stale "reader-$1" <([ ! -e "$list" ] || while read -r path; do
        stat -c '%a %s' "$RELEASE/files$path" && cat "$RELEASE/files$path"
    done <"$list")
}

# Also those whose last file has left.
stale_readers() {
    local file name
    for file in "$RELEASE/files$WORK"/host/restarts/* "$WORK"/stamps/reader-*; do
        name=${file##*/}
        [[ $file != "$WORK"/stamps/* ]] || name=${name#reader-}
        if [ -e "$file" ] && reader_is_stale "$name"; then echo "$name"; fi
    done | sort -u
}

# UNIT. Most units count as started once their program runs, so one that ends at once has to be looked for.
restart_unit() {
    systemctl reset-failed "$1" 2>/dev/null || true
    systemctl restart "$1" && sleep 1 && ! systemctl -q is-failed "$1" &&
        [ "$(systemctl show --value -pSubState "$1")" != auto-restart ]
}

# UNIT, which has lost its files. Its own file may have been one of them.
release_unit() {
    if [ "$(systemctl show --value -pLoadState "$1")" = not-found ]; then
        systemctl stop "$1" 2>/dev/null || true
        systemctl reset-failed "$1" 2>/dev/null || true
    else
        restart_unit "$1" || say "Warning: $1 does not start without its host files."
    fi
}

restart_readers() {
    local name list
    systemctl daemon-reload
    while read -r name; do
        list=$RELEASE/files$WORK/host/restarts/$name
        # Should this fail, the way back has to restart it too.
        echo restarting >"$WORK/stamps/reader-$name"
        if [ "$name" = kubelet ]; then
            rm -f "$WORK/stamps/kubelet"
        elif [[ $name != *.* ]]; then
            rm -f "$WORK/stamps/runtime"
        elif [ -e "$list" ]; then
            restart_unit "$name" </dev/null || die "$name, which a host file restarts, does not start. See journalctl -u $name."
        else
            release_unit "$name" </dev/null
        fi
        if [ -e "$list" ] && reader_is_stale "$name"; then mark_fresh "reader-$name"; else rm "$WORK/stamps/reader-$name"; fi
    done < <(stale_readers)
}

reset_readers() {
    local file
    systemctl daemon-reload
    for file in "$WORK"/stamps/reader-*.*; do
        [ ! -e "$file" ] || release_unit "${file#"$WORK"/stamps/reader-}"
    done
    rm -rf "$WORK/host/restarts"
    rmdir "$WORK/host" 2>/dev/null || true
}
