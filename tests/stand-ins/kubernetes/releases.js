// The provider's Helm releases. It has Helm 3 built in, so this runs the real one that STAND_IN_HELM names. Like the
// provider it refuses a name that is in use, and takes over nothing that lacks Helm's marks.
const { execFile } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

async function helm(kubeconfig, args, values = {}) {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "stand-in-helm-"));
    const env = { HOME: folder, KUBECONFIG: path.join(folder, "kubeconfig") };
    fs.writeFileSync(env.KUBECONFIG, kubeconfig, { mode: 0o600 });
    try {
        return await new Promise((resolve, reject) => {
            const ended = (error, stdout, stderr) => (error ? reject(new Error(stderr || error.message)) : resolve());
            const { stdin } = execFile(process.env.STAND_IN_HELM, args, { env }, ended);
            stdin.on("error", () => undefined).end(JSON.stringify(values));
        });
    } finally {
        fs.rmSync(folder, { recursive: true, force: true });
    }
}

function flagsOf(release) {
    const { repo, username, password } = release.repositoryOpts ?? {};
    const { namespace, version, description, atomic = false, skipAwait = false, timeout = 300 } = release;
    const flags = { namespace, version, description, atomic, repo, username, password, wait: !skipAwait };
    return Object.entries({ ...flags, timeout: `${timeout}s`, values: "-" })
        .filter(([, value]) => value !== undefined)
        .map(([name, value]) => `--${name}=${value}`);
}

/** `kubeconfig` gives the provider's. */
const releases = (kubeconfig) => ({
    async create(release) {
        const { name, chart, values, createNamespace = false } = release;
        await helm(
            kubeconfig(),
            ["install", name, chart, `--create-namespace=${createNamespace}`, ...flagsOf(release)],
            values,
        );
        return release;
    },
    async update(release) {
        const { name, chart, values, resetValues = false, maxHistory = 0 } = release;
        const own = [`--reset-values=${resetValues}`, `--history-max=${maxHistory}`];
        await helm(kubeconfig(), ["upgrade", name, chart, ...own, ...flagsOf(release)], values);
        return release;
    },
    delete: ({ name, namespace }) => helm(kubeconfig(), ["uninstall", name, `--namespace=${namespace}`, "--wait"]),
});

module.exports = { releases, isRelease: (inputs) => "chart" in inputs };
