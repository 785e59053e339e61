# shellcheck shell=bash
# What the pod of a pool's update runs: see pool-update.sh. Its image has no programs, so these are the machine's.
# install.sh runs in a unit of the machine, where it outlives the kubelet, the runtime and this pod.
# Each line of output carries its number, so that a reader can tell what it has seen and what it has missed.

# COMMAND...
on_machine() {
    nsenter --target 1 --mount -- "$@"
}

# FOLDER, in the unit. The script is unlinked before it starts, and the rest goes even if no pod comes for it.
run_install_script() {
    local end
    exec <"$1/install.sh"
    rm "$1/install.sh"
    bash -s -- "${FLAGS[@]}" 2>&1 | cat >>"$1/log"
    echo "${PIPESTATUS[0]}" >"$1/status.new"
    mv "$1/status.new" "$1/status"
    end=$((SECONDS + KEEP_SECONDS))
    while [ -d "$1" ] && ((SECONDS < end)); do sleep 1; done
    rm -rf "$1"
}

# A manager that is reloading may not answer, which says nothing of the unit.
unit_has_ended() {
    [[ $(on_machine systemctl show --value --property=ActiveState "$JOB") =~ ^(inactive|failed)$ ]]
}

# The folder is in memory. Flags reach the unit in a file, because systemd would expand a `$` in its command line.
start_unit() {
    trap 'rm -rf "$folder"' EXIT
    trap 'exit 129' HUP INT TERM
    umask 077
    mkdir -p "$folder" &&
        cat "$SCRIPT_FILE" >"$folder/install.sh" &&
        : >"$folder/log" &&
        { declare -p FLAGS KEEP_SECONDS && declare -f run_install_script && echo "run_install_script /run/$JOB"; } >"$folder/unit.sh" &&
        on_machine systemd-run --quiet --collect --unit="$JOB" /bin/bash "/run/$JOB/unit.sh" ||
        die "Could not start install.sh with systemd-run."
    trap - EXIT
}

# Prints the whole lines that are new.
print_new_lines() {
    local line
    while IFS= read -r line; do
        echo "$((++printed)) $line"
    done < <(tail -n "+$((printed + 1))" "$folder/log")
}

# The pod's status has room for 4096 bytes: the exit status, and the last whole lines. It reaches the API even where
# the API cannot reach the kubelet for the log.
write_result() {
    cat "$folder/status"
    { echo && grep -an '' "$folder/log" | sed 's/:/ /'; } | tail -c 4000 | tail -n +2
}

# A pod that replaces another finds the unit, and goes on from there.
update_member() {
    local folder=$MACHINE_ROOT/run/$JOB printed=0
    [[ -e $folder/log && ! -e $folder/install.sh ]] || start_unit
    until [ -e "$folder/status" ]; do
        print_new_lines
        if unit_has_ended && [ ! -e "$folder/status" ]; then
            rm -rf "$folder"
            die "The unit $JOB ended before install.sh did."
        fi
        sleep 1
    done
    print_new_lines
    write_result >"$RESULT_FILE"
    rm -rf "$folder"
}
