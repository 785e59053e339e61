# shellcheck shell=bash
# What user data runs. A node that has booted ignores it.

first_boot() {
    begin
    ! is_update || exit 0
    check_leaves
    check_role
    run_steps list_steps
    say Finished
}
