import * as pulumi from "@pulumi/pulumi";
import { ClusterBootstrap, type ClusterDescription, loadExistingPki, readTerraform } from "cluster-bootstrap";

export = async () => {
    const variables = await readTerraform("terraform.tfvars");
    const keys = loadExistingPki("terraform-assets");
    for (const { path, message } of [...variables.warnings, ...keys.warnings]) {
        await pulumi.log.warn(`${path}: ${message}`);
    }

    const cluster = new ClusterBootstrap("mercury", {
        // The file may lack a required variable, which the component then reports.
        ...(variables.args as ClusterDescription),
        kubernetesVersion: "1.36.2",
        cniVersion: "3.32.4",
        pki: { issuer: "builtin", existing: keys.existing },
        // Terraform's folder stays as it is.
        assetDir: "assets",
    });
    return { kubeconfig: cluster.kubeconfig, caCert: cluster.caCert };
};
