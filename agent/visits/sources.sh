# shellcheck shell=bash
# Whether a machine can get the downloads and images that it lacks. It fetches none. It needs common.sh and downloads.sh.

# [CA]: the CAs that the machine will trust once it has run its script, and a registry's own if it is given. curl takes one
# file in place of the machine's, and reads it again after a redirect, so that cannot be a pipe.
trust() {
    local file
    [ -n "$TRUSTED_CAS${1:-}" ] || return 0
    file=$(mktemp "$scratch/XXX")
    cat /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/ca-bundle.pem 2>/dev/null >"$file"
    printf '\n%s\n' "$TRUSTED_CAS" "${1:-}" >>"$file"
    options=(--cacert "$file")
}

# URL [OPTION...]: curl, with $options. The URL and $authorization go in by a pipe, because they can be secret.
request() {
    curl -gsL --connect-timeout 5 -m10 -w '\n%{http_code}' "${options[@]}" "${@:2}" -K- \
        <<<"url=$1${authorization:+$'\n'header=\"Authorization: $authorization\"}"
    echo " $?"
}

# URL [OPTION...]: prints the response's headers, and then a line of the HTTP status and curl's own.
ask() {
    request "$1" -o /dev/null -D- "${@:2}"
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

# CHALLENGE: prints the answer of the token server that it names, as `request` does.
ask_for_token() {
    local realm name query=()
    [[ $1 =~ realm=\"(https?://[^\"[:space:]]*)\" ]] || { echo "401 0" && return; }
    realm=${BASH_REMATCH[1]}
    for name in service scope; do
        [[ ! $1 =~ $name=\"([^\"]*)\" ]] || query+=(--data-urlencode "$name=${BASH_REMATCH[1]}")
    done
    request "$realm" -G "${query[@]}"
}

# URL: sets $options and $credential for its server. Each of REGISTRIES is a URL's start, its credential, the address
# of its hosts entry, and the URL of one manifest there. "-" stands for none.
take_registry() {
    local index start secret address
    for index in "${!REGISTRIES[@]}"; do
        read -r start secret address _ <<<"${REGISTRIES[index]}"
        [[ $1 == "$start"* ]] || continue
        credential=${secret#-}
        trust "${REGISTRY_CAS[index]}"
        [[ $address == - || -n $PROXY ]] || options+=(--connect-to "$address")
        return
    done
}

# URL: prints the HTTP status, curl's own, and "password" if the answer is one to ours.
ask_registry() {
    local answer challenge credential='' authorization='' options=("${options[@]}")
    take_registry "$1"
    answer=$(ask "$1" -I -H "Accept: $MANIFEST_TYPES")
    [[ ${answer##*$'\n'} == 401* ]] || { echo "${answer##*$'\n'}" && return; }
    challenge=$(grep -i '^www-authenticate: *bearer' <<<"$answer")
    # A password that is meant for TLS goes to no token server without it.
    [[ $1 == http:* || $challenge != *'realm="http:'* ]] || credential=
    authorization=${credential:+Basic $credential}
    if [ -n "$challenge" ]; then
        answer=$(ask_for_token "$challenge")
        authorization=
        if [[ ${answer##*$'\n'} == 2* ]]; then
            [[ ! $answer =~ \"(access_)?token\":\ *\"([[:alnum:]._~+/=-]+)\" ]] || authorization="Bearer ${BASH_REMATCH[2]}"
            answer="401 0"
        elif [[ ${answer##*$'\n'} == 404* ]]; then
            # That says nothing of the image.
            answer="401 0" credential=
        fi
    fi
    [ -z "$authorization" ] || answer=$(ask "$1" -I -H "Accept: $MANIFEST_TYPES")
    echo "${answer##*$'\n'}${credential:+ password}"
}

# IMAGE URL...: asks for its manifest at each place in turn, until one has it.
try_image() {
    local url answer
    for url in "${@:2}"; do
        answer=$(ask_registry "$url")
        echo "image $1 $answer"
        [[ $answer != 2* ]] || return 0
    done
}

# A machine that has every image would not notice a wrong password until it needs the next one.
try_passwords() {
    local line start secret url
    for line in "${REGISTRIES[@]}"; do
        read -r start secret _ url <<<"$line"
        [ "$secret" != - ] || continue
        echo "login $start $(ask_registry "$url")" &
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
    local options=()
    scratch=$(mktemp -d) || exit
    trap 'rm -rf "$scratch"' EXIT
    trust
    PATH=$BIN:$PATH
    [ -z "$PROXY" ] || export http_proxy=$PROXY https_proxy=$PROXY no_proxy=$DIRECT
    try_downloads
    try_images
    try_passwords
    wait
}
