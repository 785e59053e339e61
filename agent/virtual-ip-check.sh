# shellcheck shell=bash
# keepalived runs each of these once a second.

is_no_holder() {
    [ -z "$(ip -o address show to "$VIRTUAL_IP")" ]
}

# An API server that is gone, or says that it is shutting down, gives the address up at once. Any other failure has three
# tries: a slow etcd must move nothing, and when its leader dies with the holder, the others must stay able to take over.
api_is_ready() {
    local try answer
    for try in 1 2 3; do
        answer=$(curl -sk -m3 --noproxy '*' --cert "$CERT" --key "$KEY" -w ' %{http_code}' "$READY")
        # curl's 7: it could not connect.
        (($? != 7)) || return 1
        [[ $answer != *" 200" ]] || return 0
        [[ $answer != *"[-]shutdown"* && $try != 3 ]] || return 1
        sleep 1
    done
}
