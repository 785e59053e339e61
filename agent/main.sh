# shellcheck shell=bash
# What install.sh does with its command line.

read_options() {
    local modes=0
    while (($#)); do
        case $1 in
        --plan) PLAN=yes ;;
        --allow-older) ALLOW_OLDER=yes ;;
        --rollback) ROLLBACK=yes ALLOW_OLDER=yes modes=$((modes + 1)) ;;
        --reset) RESET=yes modes=$((modes + 1)) ;;
        --restore) has ETCD_DATA && [ -n "${2:-}" ] && RESTORE=$2 modes=$((modes + 1)) && shift || modes=2 ;;
        *) modes=2 ;;
        esac
        shift
    done
    ((modes < 2)) && return
    echo "Usage: install.sh [--plan] [--allow-older] [--rollback | --reset${ETCD_DATA:+ | --restore DECRYPTED-BACKUP}]" >&2
    exit 2
}

# FUNCTION that lists the steps
print_plan() {
    local titles=() functions=()
    "$1"
    if ! has RESET; then
        changed_files | sed 's/^/Writes /'
        leaving_files | sed 's/^/Removes /'
    fi
    printf '%s\n' "${titles[@]}" | nl -w2 -s'. '
}

main() {
    local list=list_steps
    PLAN='' ALLOW_OLDER='' ROLLBACK='' RESET='' RESTORE=''
    read_options "$@"
    if has PLAN; then
        set_up_shell
        cache=$RELEASE/cache
        trap 'ended=$?; rm -rf "$RELEASE"; ((ended == 0)) || exit "${status:-1}"' EXIT
    else
        begin
        check_identity
        [ ! -e "$WORK/pending" ] || has RESET || bash "$WORK/latest/run" go_back || true
        ! has ETCD_DATA || clear_restore
    fi
    read_node
    check_identity
    if has RESET; then
        list=list_reset
    else
        ! has ROLLBACK || take_previous_release
        check_leaves
        check_order
        check_role
    fi
    if has PLAN; then
        print_plan $list
    else
        run_steps $list
        say Finished
    fi
}
