# shellcheck shell=bash
# Programs from upstream's releases. Each line of DOWNLOADS: NAME, FOLDER or "-" for BIN, the archive's MEMBERS or "-",
# URL, and SUMS: a suffix for the URL, a file beside it, or "=" and the sums themselves.

# Prints the lines of DOWNLOADS that this machine lacks, filled in for it.
missing_downloads() {
    local name folder members url sums cpu architecture=amd64
    cpu=$(uname -m)
    [ "$cpu" != aarch64 ] || architecture=arm64
    while read -r name folder members url sums; do
        url=${url//@CPU/$cpu}
        url=${url//@ARCH/$architecture}
        [[ $folder == /* ]] || folder=$BIN
        if is_stale "get-$name" <(echo "$folder $url $sums") || [ ! -e "$folder/$name" ]; then
            echo "$name $members $url $sums $folder"
        fi
    done <<<"$DOWNLOADS"
}

# [NAME]
needs_downloads() {
    [[ -n $DOWNLOADS && $'\n'$(missing_downloads) == *$'\n'${1:-?}* ]]
}

# They go into the release, each with the stamp that says where it came from.
download_programs() {
    local name members url sums folder sum file scratch=$WORK/download programs=$RELEASE/programs
    while read -r name members url sums folder; do
        rm -rf "$scratch"
        mkdir -p "$scratch/out" "$programs$folder" "$programs$WORK/stamps"
        fetch_url "$MIRROR$url" "$scratch/file" || die "Cannot download $url."
        case $sums in
        =*) echo "$sums" >"$scratch/sums" ;;
        .*) fetch_url "$MIRROR$url$sums" "$scratch/sums" ;;
        *) fetch_url "$MIRROR${url%/*}/$sums" "$scratch/sums" ;;
        esac
        sum=$(sha256sum <"$scratch/file")
        grep -q "${sum::64}" "$scratch/sums" || die "$url has the wrong checksum."
        if [ "$members" = - ]; then
            mv "$scratch/file" "$scratch/out/$name"
        else
            tar -xzf "$scratch/file" -C "$scratch/out"
        fi
        # shellcheck disable=SC2086
        for file in "$scratch/out"/${members/#-/$name}; do
            chmod 755 "$file"
            mv "$file" "$programs$folder/"
        done
        sha256sum <<<"$folder $url $sums" >"$programs$WORK/stamps/get-$name"
    done < <(missing_downloads)
    rm -rf "$scratch"
}
