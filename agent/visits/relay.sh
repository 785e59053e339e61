# shellcheck shell=bash
# One request that a controller makes for an operation, with its own keys.

# LEAF CA-BUNDLE METHOD URL SECONDS [BODY]: prints the answer, and its HTTP status on a last line.
relay() {
    local type=json
    [ "$3" != PATCH ] || type=merge-patch+json
    curl -gsS --noproxy '*' --cert "$PKI/$1.crt" --key "$PKI/$1.key" --cacert "$PKI/$2" -X "$3" -m "$5" \
        -H "Content-Type: application/$type" ${6:+--data-raw "$6"} -w '\n%{http_code}' "$4"
}
