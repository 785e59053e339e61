// Runs the program in this folder on Pulumi's mocks, with its stack's configuration, and writes mocked.json: each
// resource with its inputs and options. The builtin issuer's own code makes the keys.
const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const { Duplex } = require("node:stream");
const tls = require("node:tls");
const pulumi = require("@pulumi/pulumi");
const { MockMonitor } = require("@pulumi/pulumi/runtime/mocks");
const { parse } = require("yaml");
const { applyRevisions } = require("../../../dist/provider/revisions");
const { applyKeys } = require("../../../dist/provider/keys");

const resources = [];

// The programs name real hosts, so the API that ClusterAddons waits for is played here. It serves the kinds that have
// been defined, and the one that Cilium's operator would add.
tls.connect = () => {
    const kinds = [
        "CiliumClusterwideNetworkPolicy",
        ...resources.flatMap(({ inputs }) => inputs.spec?.names?.kind ?? []),
    ];
    const body = JSON.stringify(kinds.map((kind) => ({ kind })));
    const answers = [`HTTP/1.1 200 OK\r\nContent-Length: ${body.length}\r\n\r\n${body}`];
    const socket = new Duplex({
        read() {},
        write(_chunk, _encoding, done) {
            if (answers.length > 0) socket.push(answers.pop());
            done();
        },
    });
    setImmediate(() => socket.emit("connect"));
    return socket;
};
net.Socket.prototype.connect = () => {
    throw new Error("A program on mocks must not connect to anything.");
};

const { registerResource } = MockMonitor.prototype;
MockMonitor.prototype.registerResource = function (request, callback) {
    resources.push({
        type: request.getType(),
        name: request.getName(),
        inputs: request.getObject().toJavaScript(),
        ignoreChanges: request.getIgnorechangesList(),
        dependsOn: request.getDependenciesList().map((urn) => urn.split("::").at(-1)),
    });
    return registerResource.call(this, request, callback);
};

let lastId = 0;
/** What AWS adds to a resource. */
function fromAws(name) {
    const domains = { dnsName: `${name}.elb.example.com`, bucketRegionalDomainName: `${name}.s3.example.com` };
    return { name, arn: `arn:aws:mock:::${name}`, latestVersion: 1, ...domains };
}

async function newResource({ type, name, inputs }) {
    const state = { ...(type.startsWith("aws:") && fromAws(name)), ...inputs };
    if (type.endsWith(":Revisions")) Object.assign(state, applyRevisions(inputs, false));
    if (type.endsWith(":Keys")) {
        const { store } = await applyKeys(inputs, false);
        state.store = store.value ?? store;
    }
    if (type.endsWith(":LoadBalancer")) state.ipv4 = "203.0.113.5";
    return { id: String(++lastId), state };
}

async function main() {
    const project = parse(fs.readFileSync("Pulumi.yaml", "utf8")).name;
    await pulumi.runtime.setMocks({ newResource, call: () => ({ accountId: "123456789012" }) }, project, "dev");
    const config = Object.entries(JSON.parse(fs.readFileSync(0, "utf8")));
    pulumi.runtime.setAllConfig(Object.fromEntries(config.map(([key, { value }]) => [key, value])));
    require(path.resolve("index.ts"));
    process.on("exit", () => fs.writeFileSync("mocked.json", JSON.stringify(resources)));
}

void main();
