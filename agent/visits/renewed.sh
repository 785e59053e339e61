# shellcheck shell=bash
# What observe.sh adds for a controller that renews its own leaves. A later line about a file replaces an earlier one.

# A renewal counts as the leaf that it stems from, so that a plan does not promise to write that one.
report_renewed_leaves() {
    local name file
    while read -r name _; do
        file=$PKI/$name.crt
        openssl x509 -noout -checkend 0 -in "$file" >/dev/null || echo "down certificates"
        if [ -e "$RELEASE/issued/$name.crt" ] && is_same "$file" "$RELEASE/files$file"; then
            echo "file $(sha256sum <"$RELEASE/issued/$name.crt" | cut -c-64) $file"
        fi
    done <"$RELEASE/files$WORK/renewal/leaves" | sort -u
}
