import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { criPlugin, runtimePart } from "../../../core/node/runtime";
import { formatProblem } from "../../../core/problems";
import { machineFiles } from "../../../core/report/machine-files";
import { parseToml } from "../../../core/toml";
import { checkArguments, checkPartial, unknownValue } from "../../../core/validate";
import { writeProgram } from "../../../formats/program";
import { opensslCa } from "../../support/certificates";
import { settingsOf, standard } from "../../support/clusters";
import { registryLogin as login } from "../../support/registry";

const caCert = opensslCa("Registry CA").cert;
const host = "registry.example.com:5000";
const partOf = (runtime) => runtimePart(settingsOf({ runtime }));
const filesOf = (runtime) => Object.fromEntries(partOf(runtime).files.map((file) => [file.path, file]));

describe("runtime.registries", () => {
    it("gives containerd each password under the host that it asks", () => {
        const config = filesOf({ registries: { [host]: login, "docker.io": login } })["/etc/containerd/config.toml"];
        const { configs } = JSON.parse(JSON.stringify(parseToml(config.content))).plugins[criPlugin].registry;
        assert.deepEqual(configs, { [host]: { auth: login }, "registry-1.docker.io": { auth: login } });
        assert.equal(config.mode, 0o600);
    });

    it("names a CA in each hosts.toml whose registry or mirror has it", () => {
        const registryMirrors = { "quay.io": [`https://${host}/v2/quay`], [host]: ["https://other.example.com"] };
        const files = filesOf({ registries: { [host]: { caCert } }, registryMirrors });
        const hosts = (name) => parseToml(files[`/etc/containerd/certs.d/${name}/hosts.toml`].content);
        assert.equal(files[hosts(host).ca].content, caCert);
        assert.equal(hosts("quay.io").host[`https://${host}/v2/quay`].ca, hosts(host).ca);
        assert.deepEqual(
            [hosts("quay.io").ca, hosts(host).host["https://other.example.com"].ca],
            [undefined, undefined],
        );
    });

    for (const cri of ["containerd", "crio"] as const) {
        it(`${cri}: adds only files that go again, keeps passwords private, and restarts for no CA`, () => {
            const [without, all] = [filesOf({ cri }), filesOf({ cri, registries: { [host]: { ...login, caCert } } })];
            const added = Object.values(all).filter(({ path }) => !(path in without));
            assert.ok(added.length > 0 && added.every(({ optional }) => optional));
            const open = Object.values(all).filter(({ mode }) => mode !== 0o600);
            assert.ok(open.every(({ content, path }) => content === (without[path]?.content ?? caCert)));
            const read = (runtime) => partOf(runtime).restartFor.map((path) => filesOf(runtime)[path]?.content);
            assert.deepEqual(read({ cri, registries: { [host]: { caCert } } }), read({ cri }));
            assert.notDeepEqual(read({ cri, registries: { [host]: login } }), read({ cri }));
        });

        it(`${cri}: a pool's password reaches no other machine, and files shows none`, () => {
            const described = (password) => ({
                ...standard,
                runtime: { cri },
                pools: { general: { runtime: { registries: { [host]: { ...login, password } } } } },
            });
            const shown = machineFiles(described(login.password), { pool: "general" });
            assert.deepEqual(shown, machineFiles(described("another"), { pool: "general" }));
            assert.match(JSON.stringify(shown), /registry\.example\.com:5000[^]{0,80}\*\*\*/);
            assert.ok(!JSON.stringify(machineFiles(described(login.password), { node: "worker-1" })).includes(host));
        });
    }

    it("leaves the password out of a program", () => {
        const { text } = writeProgram(
            { ...standard, runtime: { registries: { [host]: login } } },
            { missing: [], fileOf: () => undefined },
        );
        assert.match(text, /password: config\.requireSecret\("[\w-]+"\)/);
        assert.doesNotMatch(text, /HOME/);
    });
});

describe("the checks of runtime.registries", () => {
    function said(registries, more = {}, runtime = {}) {
        const { errors, warnings } = checkArguments({ ...standard, ...more, runtime: { ...runtime, registries } });
        const lines = [...errors.map((it) => `error ${formatProblem(it)}`), ...warnings.map(formatProblem)];
        assert.doesNotMatch(lines.join(), /HOME/);
        return lines.join("\n").replaceAll("runtime.registries.", "");
    }
    const mirror = (url) => ({ registryMirrors: { "quay.io": [url] } });

    it("take what is right, also as Windows saves it and as Outputs", () => {
        assert.equal(said({ [host]: { ...login, caCert: caCert.replaceAll("\n", "\r\n").trim() } }), "");
        assert.equal(said({ [host]: login }, { imageRegistry: `${host}/k8s` }, mirror(`https://${host}`)), "");
        const unknown = { username: unknownValue, password: unknownValue, caCert: unknownValue };
        const { errors, warnings } = checkPartial({ ...standard, runtime: { registries: { [host]: unknown } } });
        assert.deepEqual([...errors, ...warnings], []);
    });

    const cases: [string, () => string, RegExp][] = [
        ["half a login", () => said({ [host]: { username: "a" } }), /^error \S+\.password: is missing/],
        ["a token alone", () => said({ [host]: { password: login.password } }), /^error \S+\.username: is missing/],
        ["both in username", () => said({ [host]: { ...login, username: "a:b" } }), /^error \S+\.username: .*":"/],
        ["a line's end", () => said({ [host]: { ...login, password: `${login.password}\n` } }), /^error \S+\.password/],
        ["a URL as the key", () => said({ [`https://${host}`]: login }), /^error .*a registry's host/],
        ["Docker Hub's other name", () => said({ "index.docker.io": login }), /^error .*write docker\.io$/],
        ["a CA's path", () => said({ [host]: { caCert: "/etc/ca.crt" } }), /^error \S+\.caCert: .*not its path/],
        ["a CA on one line", () => said({ [host]: { caCert: caCert.replaceAll("\n", " ") } }), /^error \S+\.caCert/],
        ["an empty entry", () => said({ [host]: {} }), /^\S+: has no effect/],
        ["a bare word", () => said({ registry: login }), /^registry: has no effect/],
        [
            "a forgotten port",
            () => said({ "registry.example.com": login }, { imageRegistry: host }),
            /^registry\.example\.com: does not apply to registry\.example\.com:5000/,
        ],
        [
            "a mirror's default port, which containerd keeps",
            () => said({ "m.example.com": login }, {}, mirror("https://m.example.com:443")),
            /does not apply to m\.example\.com:443/,
        ],
        [
            "a mirror without TLS",
            () => said({ [host]: login }, {}, mirror(`http://${host}`)),
            /password: .*unencrypted/,
        ],
        [
            "a pool's half login",
            () => said({}, { pools: { general: { runtime: { registries: { [host]: { username: "a" } } } } } }),
            /^error pools\.general\.\S+\.password: is missing/,
        ],
    ];
    for (const [name, say, expected] of cases) {
        it(`name ${name}, once`, () => {
            assert.match(say(), expected);
            assert.equal(say().split("\n").length, 1, say());
        });
    }
});
