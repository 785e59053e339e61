# shellcheck shell=bash
# Hands Cilium over to Helm, once in a cluster's life. components/cluster-addons/handover.ts does the same.

hands_over() {
    [ -e "$RELEASE/files$WORK/addons/handover.yaml" ]
}

# Prints its name if the handover has finished.
find_guard() {
    kube get validatingadmissionpolicybinding cluster-bootstrap-cilium-handover --ignore-not-found -o name
}

# The API server would turn these files' Cilium away, but only after the node had changed.
at_fetch_handover() {
    if ! has ROLLBACK && ! has RESTORE &&
        grep -qsx 'daemonset.apps/cilium kube-system' "$RELEASE/files$WORK/addons/list" &&
        [ -n "$(find_guard 2>/dev/null)" ]; then
        refuse "Cilium has been handed over to Helm, and these files would apply it again. Use files with cniInstall: helm."
    fi
}

at_addons_handover() {
    step "Handing Cilium over to Helm, unless that has been done" hand_over "has ADDONS" hands_over
}

# Our operator has another selector than the chart's, so it is made anew. Applying as ourselves takes out what we no
# longer set, applying as Helm gives it every field, and applying the bare names lets go of ours.
give_to_helm() {
    kube -n kube-system delete deployment --field-selector metadata.name=cilium-operator \
        -l app.kubernetes.io/managed-by=cluster-bootstrap &&
        apply_file handover &&
        kube apply --server-side --force-conflicts --validate=false --field-manager=helm -f "$WORK/addons/handover.yaml" &&
        apply_file handover-names
}

try_handover() {
    local found
    found=$(find_guard) || return
    [ -z "$found" ] || return 0
    found=$(kube -n kube-system get secrets -l owner=helm,name=cilium -o name) || return
    [ -n "$found" ] || give_to_helm || return
    apply_file handover-guard
}

hand_over() {
    await "Cilium to be handed over" try_handover
}
