// Prints how many resources the `tls` issuer declares for the cluster in a JSON file, in a preview on Pulumi's mocks.
const { readFileSync } = require("node:fs");
const { runtime } = require("@pulumi/pulumi");
const { ClusterBootstrap } = require("../dist");

let count = 0;
const mocks = {
    newResource: ({ inputs }) => (count++, { id: undefined, state: inputs }),
    call: ({ inputs }) => inputs,
};
void runtime.setMocks(mocks, "bench", "bench", true).then(() => {
    new ClusterBootstrap("cluster", { ...JSON.parse(readFileSync(process.argv[2], "utf8")), pki: { issuer: "tls" } });
});
process.once("exit", () => console.log(count));
