// The program of the root's Pulumi.yaml.
const path = require("node:path");
const { ClusterBootstrap, readInputs } = require("../dist");

const inCheckout = (file) => path.join(__dirname, "..", file);

module.exports = async () => {
    const { args } = await readInputs([inCheckout("examples/cluster.yaml")]);
    const cluster = new ClusterBootstrap("example", {
        assetDir: inCheckout("assets"),
        ...args,
        pki: { issuer: "builtin", ...args.pki },
    });
    return { kubeconfig: cluster.kubeconfig, server: cluster.server, certificates: cluster.certificates };
};
