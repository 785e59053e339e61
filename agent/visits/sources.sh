# shellcheck shell=bash
# Whether a machine can get the downloads and images that it lacks. It fetches none. It needs common.sh and downloads.sh.

# URL [OPTION...]: prints the response's headers, and then a line of the HTTP status and curl's own. The URL and $token
# go in by a pipe, because they can be secret.
ask() {
    curl -gsL --connect-timeout 5 -m10 -o /dev/null -D- -w '\n%{http_code}' "${@:2}" -K- \
        <<<"url=$1${token:+$'\n'header=\"Authorization: Bearer $token\"}"
    echo " $?"
}

# URL. Not every server answers HEAD as it does GET.
try_download() {
    local answer
    answer=$(ask "$MIRROR$1" -I | tail -n1)
    [[ $answer != [45]* ]] || answer=$(ask "$MIRROR$1" -r0-0 --max-filesize 65536 | tail -n1)
    echo "download $1 $answer"
}

try_downloads() {
    local url sums
    [ -n "$DOWNLOADS" ] || return 0
    while read -r _ _ url sums _; do
        try_download "$url" &
        case $sums in
        =*) ;;
        .*) try_download "$url$sums" & ;;
        *) try_download "${url%/*}/$sums" & ;;
        esac
    done < <(missing_downloads)
}

# HEADERS: prints the token that a registry's challenge gives to anybody.
anonymous_token() {
    local challenge realm name query=()
    challenge=$(grep -i '^www-authenticate: *bearer' <<<"$1") || return
    [[ $challenge =~ realm=\"(https?://[^\"]*)\" ]] || return
    realm=${BASH_REMATCH[1]}
    for name in service scope; do
        [[ ! $challenge =~ $name=\"([^\"]*)\" ]] || query+=(--data-urlencode "$name=${BASH_REMATCH[1]}")
    done
    [[ $(curl -gsfLG -m10 "${query[@]}" "$realm") =~ \"(access_)?token\":\ *\"([[:alnum:]._~+/=-]+)\" ]] &&
        echo "${BASH_REMATCH[2]}"
}

# IMAGE URL...: asks for its manifest at each place in turn, until one has it.
try_image() {
    local url answer token
    for url in "${@:2}"; do
        token=
        answer=$(ask "$url" -I -H "Accept: $MANIFEST_TYPES")
        if [[ ${answer##*$'\n'} == 401* ]] && token=$(anonymous_token "$answer"); then
            answer=$(ask "$url" -I -H "Accept: $MANIFEST_TYPES")
        fi
        answer=${answer##*$'\n'}
        echo "image $1 $answer"
        [[ $answer != 2* ]] || return 0
    done
}

# A runtime that does not run cannot be asked, but its records hold the names as plain text.
stored_images() {
    if [[ $CRI == containerd && -S $CONTAINERD_SOCKET ]] &&
        timeout 10 ctr -a "$CONTAINERD_SOCKET" -n k8s.io images ls -q; then
        return
    fi
    grep -aoE '[[:alnum:]._:/@-]{8,}' "$IMAGE_RECORDS"
}

# Each of IMAGES is the name, the text by which the runtime's records show it, and the URLs of its manifest.
try_images() {
    local line words stored
    stored=$(stored_images 2>/dev/null)
    for line in "${IMAGES[@]}"; do
        read -ra words <<<"$line"
        [[ $stored != *"${words[1]}"* ]] || continue
        echo "absent ${words[0]}"
        try_image "${words[0]}" "${words[@]:2}" &
    done
}

try_sources() {
    PATH=$BIN:$PATH
    [ -z "$PROXY" ] || export http_proxy=$PROXY https_proxy=$PROXY no_proxy=$DIRECT
    try_downloads
    try_images
    wait
}
