import { ports } from "../layout";
import type { Manifest } from "../manifest";
import type { Settings } from "../settings/types";
import { folder, namespace } from "./objects";

/**
 * Endpoints rather than an EndpointSlice: Prometheus Operator reads the former by default, and Kubernetes mirrors
 * them into a slice for each family.
 */
export function etcdMetricsManifests({ etcdEndpoints }: Settings): Manifest[] {
    const metadata = {
        name: "etcd",
        namespace,
        // The ServiceMonitor of the chart kube-prometheus-stack selects these.
        labels: { app: "kube-prometheus-stack-kube-etcd", release: "prometheus-operator", jobLabel: "kube-etcd" },
    };
    const served = [{ name: "http-metrics", port: ports.etcdMetrics, protocol: "TCP" }];
    const addresses = [...new Set(etcdEndpoints)].map((ip) => ({ ip }));
    return folder("etcd-metrics", {
        service: [
            { apiVersion: "v1", kind: "Service", metadata, spec: { clusterIP: "None", ports: served } },
            { apiVersion: "v1", kind: "Endpoints", metadata, subsets: [{ addresses, ports: served }] },
        ],
    });
}
