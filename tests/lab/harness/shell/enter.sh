#!/bin/bash
# Runs a program, or a shell, in a node or in the hub of a running lab.
# usage: enter.sh LAB NODE|hub [PROGRAM...]
set -euo pipefail
lab=$1 name=$2
shift 2
[ $# -gt 0 ] || set -- bash
if ! read -r pid 2>/dev/null <"$lab/$name/pid"; then
    echo "$name is not running" >&2
    exit 125
fi

while read -r hierarchy; do
    group=$hierarchy/$name
    [ ! -d "$group/init.scope" ] || group=$group/init.scope
    echo $$ >"$group/cgroup.procs"
done <"$lab/cgroups"

if [ "$name" = hub ]; then
    export KUBECONFIG=$lab/assets/auth/kubeconfig KUBECACHEDIR=$lab/hub/kubectl PATH=$lab/hub/bin:$PATH
    exec nsenter -t "$pid" -n env -u http_proxy -u https_proxy -u HTTP_PROXY -u HTTPS_PROXY "$@"
fi
exec nsenter -t "$pid" -m -n -p -u -i -C /usr/bin/env -i HOME=/root TERM="${TERM:-dumb}" \
    PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin setpriv --bounding-set=-sys_time,-sys_module "$@"
