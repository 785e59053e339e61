# shellcheck shell=bash
# Our lines in files that belong to the machine.

# FILE TEXT: keeps our lines between two markers, and everything else as it is.
put_block() {
    local rest
    rest=$(sed '/^# BEGIN cluster-bootstrap/,/^# END cluster-bootstrap/d' "$1")
    [ -z "$2" ] || rest+=$'\n# BEGIN cluster-bootstrap\n'$2$'\n# END cluster-bootstrap'
    # A bind-mounted file cannot be replaced by a rename.
    if mountpoint -q "$1"; then echo "$rest" >"$1"; else put_file 644 "$(readlink -f "$1")" <<<"$rest"; fi
}

# With manage_etc_hosts, cloud-init writes the file anew from its template at every boot.
set_hosts() {
    local file
    for file in /etc/hosts /etc/cloud/templates/hosts.*.tmpl; do
        [ ! -e "$file" ] || put_block "$file" "$HOSTS"
    done
}

# Takes our lines out of the files that the arguments no longer add to.
clear_blocks() {
    local file
    for file in $UNUSED_BLOCKS; do
        ! grep -qs '^# BEGIN cluster-bootstrap' "$file" || put_block "$file" ""
    done
}
