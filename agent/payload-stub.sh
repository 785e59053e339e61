# shellcheck shell=bash
# All that user data runs with bootFiles.payloadUrl. It is in no release. See core/boot/payload.ts.

# MESSAGE
tell() {
    echo "$(date +%T) $1" | tee -a "$LOG"
}

# [OPTION...]. The URL and the proxy go in by a pipe, because they can hold passwords.
download_payload() {
    curl -gfsSL --connect-timeout 20 -m300 --max-filesize 100M -o "$folder/payload" -K- "$@" <<<"$CURL_CONFIG" 2>&1
}

# Prints why it failed.
try_payload() {
    if ! download_payload; then
        [ -n "$OWN_CAS" ] || return 1
        download_payload --cacert "$folder/cas" --proxy-cacert "$folder/cas" || return 1
    fi
    [ "$(sha256sum <"$folder/payload")" != "$SHA256  -" ] || return 0
    echo "It is refused: its SHA-256 is not the one that this user data pins. Publish it again, byte for byte."
    return 1
}

# After a failure, the unit starts this again. Nothing of the payload is read before its digest is right.
boot_from_payload() {
    local reason told=
    set -euo pipefail
    export PATH=$SEARCH_PATH:$PATH
    mkdir -p "${LOG%/*}/"
    folder=$(mktemp -d /run/cluster-bootstrap.XXXXXX)
    trap 'rm -rf "$folder"' EXIT
    echo "$OWN_CAS" >"$folder/cas"
    until reason=$(try_payload); do
        [ "$reason" = "$told" ] || tell "Waiting for the payload $PLACE. $reason"
        told=$reason
        ((SECONDS < TIMEOUT)) || exit 1
        sleep 5
    done
    openssl enc -d -aes-256-ctr -pbkdf2 -iter 1 -md sha256 -nosalt -a -in "$folder/payload" -pass stdin <<<"$PASSPHRASE" |
        gzip -d >"$folder/boot.sh"
    bash "$folder/boot.sh"
}
