# shellcheck shell=bash
# A release is one folder in $WORK/releases: its variables, these modules, and the node's files/, pods/ and programs/.
# The link $WORK/current says which one the node runs. The files at their usual paths are copies of that one's.

check_leaves() {
    at leaves
    ((EPOCHSECONDS < NOT_AFTER)) ||
        refuse "By this machine's clock, a certificate in these files expired on $(date -ud "@$NOT_AFTER"). Run up for new files."
}

stage_release() {
    local folder
    mkdir -p "$WORK/releases"
    remove_unused_releases
    folder=$(mktemp -d "$WORK/releases/$(record_field "$RECORD" revision)-$DIGEST.XXX")
    cp -r --preserve=mode "$RELEASE/." "$folder"
    rm -rf "$RELEASE"
    RELEASE=$(realpath "$folder")
}

# NAME RELEASE
set_link() {
    ln -sfn "releases/${2##*/}" "$WORK/.link"
    mv -T "$WORK/.link" "$WORK/$1"
    sync "$WORK"
}

# TREE: prints the path on the node of each file in it.
paths_in() {
    find "$RELEASE/$1" -type f -printf '/%P\n' 2>/dev/null | sort || true
}

# FILE FILE, in content and mode
is_same() {
    [[ -f $1 && $(<"$1") == "$(<"$2")" && $(stat -Lc %a-%s "$1") == "$(stat -Lc %a-%s "$2")" ]]
}

changed_files() {
    local path
    while read -r path; do
        is_same "$path" "$RELEASE/files$path" || echo "$path"
    done < <(paths_in files)
}

# TREE, with paths on standard input. All are on the disk before the first is renamed, so that a certificate and its
# key change within moments of each other.
install_from() {
    local path paths
    mapfile -t paths
    for path in "${paths[@]}"; do
        install -D -m "$(stat -c %a "$RELEASE/$1$path")" "$RELEASE/$1$path" "${path%/*}/.${path##*/}.new"
        sync "${path%/*}/.${path##*/}.new"
    done
    for path in "${paths[@]}"; do
        mv -f "${path%/*}/.${path##*/}.new" "$path"
    done
    for path in "${paths[@]}"; do
        sync "${path%/*}/"
    done
}

install_release() {
    ! is_update || remove_leaving_files
    put_file 644 "$WORK/optional-files" <<<"$OPTIONAL"
    changed_files | install_from files
    paths_in programs | install_from programs
    # Without its label a runtime cannot start containers where SELinux is enforced.
    ! selinuxenabled 2>/dev/null || restorecon -iR "$BIN/" /opt/cni/bin
}

activate_release() {
    ! has armed || begin_activation
    find "$RELEASE" -exec sync {} +
    set_link current "$RELEASE"
    install_release
}

remove_unused_releases() {
    local folder link
    for folder in "$WORK"/releases/*; do
        for link in current previous latest; do
            [ ! "$folder" -ef "$WORK/$link" ] || continue 2
        done
        rm -rf "$folder"
    done
}

# A node without a record has not finished its first boot.
commit_release() {
    put_file 644 "$WORK/record" <<<"$RECORD"
    ! has armed || end_change
    rm -f "$WORK"/{boot.sh,boot.env,etcd.yaml,prepared}
    remove_unused_releases
}
