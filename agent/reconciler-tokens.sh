# shellcheck shell=bash
# The reconciler's part for joining.tokenLifetimeHours.

# An expired token stays in the cluster, so applying it again does not revive it.
date_tokens() {
    local name made hours
    reconciler_kube -n kube-system get secrets -l 'cluster-bootstrap/lifetime-hours,!cluster-bootstrap/dated' \
        -o go-template='{{range .items}}{{.metadata.name}} {{.metadata.creationTimestamp}} {{index .metadata.labels "cluster-bootstrap/lifetime-hours"}}{{"\n"}}{{end}}' |
        while read -r name made hours; do
            [[ $hours =~ ^[0-9]+$ ]] || continue
            reconciler_kube -n kube-system patch secret "$name" \
                -p '{"metadata":{"labels":{"cluster-bootstrap/dated":""}},"stringData":{"expiration":"'"$(date -ud "$made + $hours hours" +%FT%TZ)"'"}}'
        done
}
