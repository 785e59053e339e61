# shellcheck shell=bash

# A kernel that forwards ignores router advertisements and drops their routes, unless accept_ra is 2. Only an interface
# that depends on them gets that, since a pod could send them too. Where it is 0, a network manager reads them.
keep_router_advertisements() {
    local name lines=
    for name in $(ip -6 route show default proto ra | grep -o ' dev [^ ]*' | cut -c6-); do
        [ "$(sysctl -n "net/ipv6/conf/$name/accept_ra")" != 1 ] || lines+="-net/ipv6/conf/$name/accept_ra = 2"$'\n'
    done
    [ -n "$lines" ] || return 0
    printf %s "$lines" >>/etc/sysctl.d/89-kubernetes.conf
    sysctl -qp /etc/sysctl.d/89-kubernetes.conf
}
