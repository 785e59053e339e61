#!/bin/bash
# Unpacks image archives into a containerd root, with a containerd of its own. Run it in fresh namespaces.
# usage: unpack.sh PROGRAMS ROOT ARCHIVE...
set -euo pipefail
programs=$1 root=$2
shift 2
mount -t tmpfs tmpfs /run
cat >/run/containerd.toml <<TOML
version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
TOML
"$programs/containerd" --config /run/containerd.toml --root "$root" --log-level error &
daemon=$!
until [ -S /run/containerd/containerd.sock ]; do
    kill -0 "$daemon"
    sleep 0.05
done
for archive; do "$programs/ctr" -n k8s.io images import "$archive"; done
kill "$daemon"
wait "$daemon"
