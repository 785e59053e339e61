import type { Facts } from "./fact";

export const chartFacts: Facts = {
    cniInstall: {
        arguments: ["cniInstall", "cni"],
        read: ({ settings: { cni, cniInstall } }) => (cni === "cilium" ? cniInstall : ""),
        warning(before, after) {
            if (before === "helm") {
                return after === "embedded"
                    ? "If the handover has run, the cluster refuses our Cilium: see docs/charts.md for the way back"
                    : "Helm's release cilium stays in the cluster: uninstall it yourself, unless it is to go on running";
            }
            return (
                before === "embedded" &&
                after === "helm" &&
                "Cilium's pods restart, and from then on only the Helm release cilium changes it: list that in charts, or install it with cniValues"
            );
        },
    },
};
