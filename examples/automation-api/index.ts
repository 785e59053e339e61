import { LocalWorkspace } from "@pulumi/pulumi/automation";
import { ClusterBootstrap } from "cluster-bootstrap";

const sites = { north: "192.0.2.10", south: "198.51.100.10", west: "203.0.113.10" };

function declareCluster(site: string, address: string) {
    const cluster = new ClusterBootstrap(site, {
        clusterName: site,
        apiServers: [`api.${site}.example.com`],
        kubernetesVersion: "1.36.2",
        cniVersion: "3.32.4",
        serviceCidr: "10.96.0.0/16",
        enableAggregation: true,
        pki: { issuer: "builtin" },
        nodes: { "cp-1": { role: "controller", address } },
        pools: { edge: { labels: { site } } },
        assetDir: `${__dirname}/assets/${site}`,
    });
    return { server: cluster.server, kubeconfig: cluster.kubeconfig };
}

async function main() {
    for (const [site, address] of Object.entries(sites)) {
        const stack = await LocalWorkspace.createOrSelectStack(
            { projectName: "automation-api", stackName: site, program: async () => declareCluster(site, address) },
            // Pulumi.yaml in this folder tells the engine where the plugin is.
            { workDir: __dirname },
        );
        const { outputs } = await stack.up();
        console.log(`${site}: ${outputs.server.value}`);
    }
}

main().catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
});
