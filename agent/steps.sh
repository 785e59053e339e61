# shellcheck shell=bash
# A run lists its steps before it changes anything. `--plan` prints that list, and a run executes it.

# TITLE FUNCTION [CONDITION...]: lists the step if every condition holds. One that starts with "not" must fail.
step() {
    local condition
    for condition in "${@:3}"; do
        $condition &>/dev/null || return 0
    done
    titles+=("$1")
    functions+=("$2")
}

not() {
    ! "$@"
}

# MOMENT: lets each feature's module, with-NAME.sh, list its steps in a function named at_MOMENT_NAME.
at() {
    local feature
    for feature in $(compgen -A function "at_$1_"); do "$feature"; done
}

# FUNCTION that lists the steps
run_steps() {
    local titles=() functions=() index
    "$1"
    for index in "${!functions[@]}"; do
        title=${titles[index]} step=${functions[index]}
        say "$title"
        "$step"
    done
}

# Nothing in these touches what runs.
list_preparation() {
    step "Staging the release" stage_release
    step "Keeping the way back" begin_change is_update
    step "Setting the hosts entries" set_hosts "has HOSTS"
    step "Setting the time servers" set_time_servers "has CHRONY"
    step "Waiting for the clock" await_clock "not clock_has_reached_start"
    step "Taking the proxy" use_proxy "has HAS_PROXY"
    at fetch
    step "Installing packages" install_packages "has PACKAGE_MANAGER" packages_are_stale
    step "Downloading programs" download_programs "has DOWNLOADS" needs_downloads
    step "Looking for the programs" check_programs
    at pull
    step "Pulling images" pull_images is_update needs_images
}

# PROGRAM STEP STALENESS: the step restarts a program that runs on other files, or that a download is about to replace.
step_program() {
    if is_update && { "$3" || { has DOWNLOADS && needs_downloads "$1"; }; } &>/dev/null; then
        step "Restarting $1" "$2"
    else
        step "Waiting for $1" "$2"
    fi
}

list_runtime() {
    step "Setting up the machine" set_up_host
    at host
    step_program "$CRI" start_runtime runtime_is_stale
    step "Updating the load balancer" update_balancer has_balancer balancer_changes
}

# Whether this node has finished a first boot. User data lacks the modules of the steps that ask for this.
is_update() {
    has before
}

read_node() {
    before=$(cat "$WORK/record" 2>/dev/null) || true
    NAME=${NAME:-${HOSTNAME,,}}
}

set_up_shell() {
    set -euo pipefail
    umask 022
    export PATH=$SEARCH_PATH:$PATH LC_ALL=C
    # A script that is piped into bash must not be read by the commands that it runs.
    exec </dev/null
    title="Checking this node" step=check
}

# Logs, and waits until no other run is under way.
begin() {
    set_up_shell
    mkdir -p "$WORK/stamps" "${LOG%/*}/"
    find "$LOG" -size +4M -exec mv {} {}.old \; 2>/dev/null || true
    exec > >(tee -a "$LOG") 2>&1 9>"$WORK/lock"
    trap end_run EXIT
    trap 'exit 129' HUP INT TERM PIPE
    flock -w "$TIMEOUT" 9 || die "Another run is still under way."
    read_node
}

end_run() {
    local ended=$?
    trap - EXIT
    set +e
    [[ $RELEASE != /run/cluster-bootstrap.* ]] || rm -rf "$RELEASE"
    ! has RESTORE || clear_restore
    ((ended != 0)) || exit 0
    [ "${status:-1}" = 2 ] || echo "Failed at \"$title\". The log is $LOG."
    ! has armed || end_failed_change "$ended"
    exit "${status:-1}"
}
