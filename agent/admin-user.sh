# shellcheck shell=bash
# host.adminUser

# The account writes its own copy, so that a link in its home cannot redirect a write by root.
give_admin_kubeconfig() {
    id "$ADMIN_USER" >/dev/null || die "host.adminUser names no account on this machine."
    # shellcheck disable=SC2016
    kubectl --kubeconfig /etc/kubernetes/admin.conf config view --raw --flatten | runuser -u "$ADMIN_USER" -- sh -ec '
        umask 077
        mkdir -p ~/.kube
        cd ~/.kube
        cat >.config.new
        [ ! -e config ] || grep -q "name: local-context" config || cp --backup=numbered config config.saved
        mv -f .config.new config'
}

take_admin_kubeconfig() {
    runuser -u "$ADMIN_USER" -- sh -c '! grep -qs "name: local-context" ~/.kube/config || rm ~/.kube/config' || true
}
