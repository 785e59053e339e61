# shellcheck shell=bash
# host.files and staticPods. The release installs and removes them like its own files. This keeps what the machine had
# at their paths in $WORK/originals, and puts it back when they leave.

at_fetch_1_host_files() {
    step "Keeping the machine's own files" keep_originals has_new_host_files
}

# A package or a hook may have brought one of them since.
at_pull_host_files() {
    at_fetch_1_host_files
}

at_host_1_host_files() {
    step "Putting the machine's own files back" restore_originals has_originals_to_restore
}

at_back_1_host_files() {
    at_host_1_host_files
}

at_reset_1_host_files() {
    step "Removing the host files, and putting the machine's own back" reset_host_files
}

# [RELEASE]
host_files() {
    cat "${1:-$RELEASE}/files$WORK/host/files" 2>/dev/null || true
}

# PATH: whether what is there came from a release.
is_placed() {
    grep -qsxF -- "$1" "$WORK/optional-files"
}

new_host_files() {
    local path
    while read -r path; do
        is_placed "$path" || echo "$path"
    done < <(host_files)
}

has_new_host_files() {
    [ -n "$(new_host_files)" ]
}

# FROM TO, as it is: a link stays a link.
copy_exactly() {
    local new=${2%/*}/.${2##*/}.new
    mkdir -p "${2%/*}/"
    cp -aT --remove-destination "$1" "$new"
    [ -L "$new" ] || sync "$new"
    mv -fT "$new" "$2"
}

# PATH
check_host_path() {
    local folder=${1%/*}/
    [ ! -d "$1" ] || die "host.files: $1 is a folder on this machine. Name a file in it."
    while [ ! -e "${folder%/}/" ] && [ ! -e "${folder%/}" ]; do folder=$(dirname "$folder"); done
    [[ -d $folder && -w $folder ]] || die "host.files: $1 cannot be made, since $folder is a file or read-only. Choose another path."
}

keep_originals() {
    local path
    install -d -m 700 "$WORK/originals"
    while read -r path; do
        # The way back must not take the machine's file for one of ours.
        rm -f "$WORK/fallback/files$path" 2>/dev/null || true
        check_host_path "$path"
        if [[ -e $path || -L $path ]]; then copy_exactly "$path" "$WORK/originals$path"; else rm -f "$WORK/originals$path"; fi
        # The package manager is given its files early.
        [[ ! $path =~ ^/etc/(apt|yum\.repos\.d|pki/rpm-gpg)/ ]] || echo "$path" >>"$WORK/optional-files"
    done < <(new_host_files)
}

leaving_originals() {
    find "$WORK/originals" ! -type d -printf '/%P\n' 2>/dev/null | grep -vxFf <(host_files) || true
}

has_originals_to_restore() {
    [[ -n $(leaving_originals) || -d $WORK/returned/${RELEASE##*/} ]]
}

# $WORK/returned has a copy of each under the name of the release before, which may come back and cover the path again.
restore_originals() {
    local path fallback
    [ ! -d "$WORK/returned/${RELEASE##*/}" ] || cp -a "$WORK/returned/${RELEASE##*/}/." "$WORK/originals/"
    rm -rf "$WORK/returned"
    while read -r path; do
        if has armed && fallback=$(readlink "$WORK/fallback"); then
            install -d -m 700 "$WORK/returned"{,"/${fallback##*/}"}
            copy_exactly "$WORK/originals$path" "$WORK/returned/${fallback##*/}$path"
        fi
        [[ -e $path || -L $path ]] || copy_exactly "$WORK/originals$path" "$path"
        rm "$WORK/originals$path"
    done < <(leaving_originals)
    [ ! -d "$WORK/originals" ] || find "$WORK/originals" -mindepth 1 -type d -empty -delete
}

# The releases forget these files, so that the rest of the reset leaves the machine's own alone.
reset_host_files() {
    local release path others
    for release in "$WORK"/releases/* "$RELEASE"; do
        while read -r path; do
            rm -f "$release/files$path"
            is_placed "$path" || continue
            rm -f "$path"
            others=$(grep -vxF -- "$path" "$WORK/optional-files") || true
            echo "$others" >"$WORK/optional-files"
        done < <(host_files "$release")
        rm -f "$release/files$WORK/host/files"
    done
    armed='' restore_originals
    rm -rf "$WORK/originals" "$WORK/host/files"
    rmdir "$WORK/host" 2>/dev/null || true
}
