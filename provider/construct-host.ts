import * as pulumi from "@pulumi/pulumi";
import { ClusterBootstrap } from "../components/cluster-bootstrap";
import { types } from "../components/types";
import type { ClusterBootstrapArgs } from "../core/arguments";

/** The fields that the class adds to those of every component. */
function outputsOf(cluster: ClusterBootstrap): pulumi.Inputs {
    return Object.fromEntries(Object.entries(cluster).filter(([key]) => key !== "urn" && !key.startsWith("__")));
}

process.stdin.on("end", () => process.exit()).resume();

void pulumi.provider.main(
    {
        async construct(name, type, inputs, options) {
            if (type !== types.cluster) throw new Error(`${type} is not a component of this package.`);
            const cluster = new ClusterBootstrap(name, inputs as ClusterBootstrapArgs, options);
            return { urn: cluster.urn, state: outputsOf(cluster) };
        },
    },
    process.argv.slice(2),
);
