import * as pulumi from "@pulumi/pulumi";
import { ClusterBootstrap, type ClusterDescription, readInputs } from "cluster-bootstrap";

export = async () => {
    const { args, warnings } = await readInputs(["site.yaml", "cluster.yaml"]);
    for (const { path, message } of warnings) await pulumi.log.warn(`${path}: ${message}`);

    // Files may lack a required argument, which the component then reports.
    const cluster = new ClusterBootstrap("site", args as ClusterDescription);
    return { kubeconfig: cluster.kubeconfig, images: cluster.images };
};
