# shellcheck shell=bash
# joining.readmitMembers, on a pool's member. Its token alone earns no name that is taken, so a member whose certificate
# has expired asks with the old key, and shows the old certificate. See reconciler-readmission.sh.

at_end_readmission() {
    step "Watching the kubelet's certificate" start_readmission has_readmission
}

at_reset_readmission() {
    step "Ending the watch on the kubelet's certificate" stop_readmission
}

has_readmission() {
    [ -e "$RELEASE/files/etc/systemd/system/cluster-bootstrap-readmission.timer" ]
}

# A restart makes it look at once.
start_readmission() {
    systemctl restart cluster-bootstrap-readmission.timer
}

stop_readmission() {
    systemctl disable --now cluster-bootstrap-readmission.{timer,service} &>/dev/null || true
}

# PATH [OPTION...]: a request to the certificate requests, with the pool's token.
ask_with_token() {
    curl -gsSf -m20 --noproxy '*' --cacert "$PKI/ca-bundle.crt" -HContent-Type:application/json \
        -H @<(sed -n 's/^ *token:/Authorization: Bearer/p' "${CREDENTIALS[0]}") \
        "$API/apis/certificates.k8s.io/v1/certificatesigningrequests$1" "${@:2}"
}

# Prints the name of a new request.
request_readmission() {
    local name request proof answer
    name=$(openssl x509 -in "$CERT" -noout -subject -nameopt RFC2253 | grep -o 'system:node:[^,]*') || return
    request=$(openssl req -new -key "$KEY" -subj "/O=system:nodes/CN=$name" | base64 -w0) || return
    proof=$(openssl x509 -in "$CERT" | base64 -w0) || return
    answer=$(ask_with_token "" -d '{"metadata":{"generateName":"readmit-","annotations":{"cluster-bootstrap/expired":"'"$proof"'"}},
        "spec":{"request":"'"$request"'","signerName":"kubernetes.io/kube-apiserver-client-kubelet","usages":["digital signature","client auth"]}}') || return
    [[ $answer =~ \"name\":\ *\"([^\"]*) ]] && echo "${BASH_REMATCH[1]}"
}

# NAME of a request, FILE: writes its certificate and our key, as the kubelet keeps them.
save_certificate() {
    local answer
    answer=$(ask_with_token "/$1") || return
    [[ $answer != *'"Denied"'* ]] || { echo "$1 was denied. The reconciler's log on the controllers says why." && return 9; }
    [[ $answer =~ \"certificate\":\ *\"([^\"]+) ]] || return
    answer=$(base64 -d <<<"${BASH_REMATCH[1]}" && openssl pkey -in "$KEY") || return
    put_file 600 "$2" <<<"$answer"
}

ask_for_readmission() {
    local name file=${CERT%/*}/kubelet-client-readmitted.pem
    set_up_shell
    [ -e "$CERT" ] && ! openssl x509 -in "$CERT" -noout -checkend 0 >/dev/null || return 0
    name=$(request_readmission)
    TIMEOUT=60 await "an answer to $name" save_certificate "$name" "$file"
    ln -sfn "$file" "$CERT"
    restart_kubelet
    echo "The kubelet's certificate had expired, and $name has renewed it."
}
