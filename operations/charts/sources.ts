// Gets a chart while the plan is made, so that one which cannot be had stops the run before anything changes.
import fs from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import type { ChartRelease } from "../../core/addons/charts";
import { when } from "../../core/data";
import { isSameVersion } from "../../core/planner/charts";
import { withPrivateFolder } from "../../storage/private-folder";
import { type Helm, type HelmOutcome, helmWords } from "./helm";

/** The path of a local chart, or the archive of one that was fetched. */
export type Obtained = { path: string } | { archive: Buffer };

export function putPrivate(folder: string, name: string, content: string | Buffer): string {
    fs.writeFileSync(path.join(folder, name), content, { mode: 0o600 });
    return path.join(folder, name);
}

/** Without a password of ours, what `helm registry login` has stored counts. */
function pullFromRegistry(helm: Helm, { chart, host = "", login }: ChartRelease, folder: string, flags: string[]) {
    const auth = Buffer.from(`${login.username}:${login.password}`).toString("base64");
    const config = JSON.stringify({ auths: { [host]: { auth } } });
    const own = login.password ? [`--registry-config=${putPrivate(folder, "registry.json", config)}`] : [];
    return helm.local("pull", chart, ...own, ...flags);
}

/** A list of repositories of its own keeps the password out of the arguments, and the operator's list as it is. */
async function pullFromRepository(helm: Helm, release: ChartRelease, folder: string, flags: string[], caFile?: string) {
    const { chart, repository: url, login } = release;
    const repositories = [{ name: "source", url, username: login.username, password: login.password, caFile }];
    const own = [
        `--repository-config=${putPrivate(folder, "repositories.yaml", JSON.stringify({ repositories }))}`,
        `--repository-cache=${path.join(folder, "cache")}`,
    ];
    const updated = await helm.local("repo", "update", ...own);
    // Helm gives the reason on standard output, and Helm 3 even succeeds.
    const reason = /Unable to get an update.*\n\s*(.*)/.exec(updated.stdout)?.[1];
    if (reason) return { ...updated, ok: false, stderr: reason };
    return updated.ok ? helm.local("pull", `source/${chart}`, ...own, ...flags) : updated;
}

function remedyFor({ stderr }: HelmOutcome, { origin, host }: ChartRelease): string {
    const entry = `runtime.registries["${host}"]`;
    if (/x509|certificate/.test(stderr)) return `Give its CA as caCert in ${entry}.`;
    if (!/\b40[13]\b|unauthorized|credential/i.test(stderr))
        return "Check chart and version, and that this machine reaches it.";
    return `Check the username and password in ${origin === "repository" ? "the repository's URL, or in " : ""}${entry}.`;
}

async function pull(helm: Helm, release: ChartRelease, folder: string): Promise<Obtained | string> {
    const { origin, version, login, host } = release;
    const destination = path.join(folder, "chart");
    fs.mkdirSync(destination);
    const caFile = login.caCert && putPrivate(folder, "ca.crt", login.caCert);
    const flags = [`--version=${version}`, `--destination=${destination}`, ...when(caFile, `--ca-file=${caFile}`)];
    const outcome = await (origin === "registry" ? pullFromRegistry : pullFromRepository)(
        helm,
        release,
        folder,
        flags,
        caFile,
    );
    const [archive] = fs.readdirSync(destination);
    if (outcome.ok && archive) return { archive: fs.readFileSync(path.join(destination, archive)) };
    return `cannot be fetched from ${host}. ${remedyFor(outcome, release)} Helm says: ${helmWords(outcome, release)}`;
}

async function inspect(helm: Helm, release: ChartRelease): Promise<Obtained | string> {
    const chart = path.resolve(release.chart);
    const outcome = await helm.local("show", "chart", chart);
    if (!outcome.ok) return `cannot be read. Helm says: ${helmWords(outcome, release)}`;
    const { version } = parse(outcome.stdout, { schema: "failsafe" }) as { version: string };
    if (isSameVersion(release.version ?? version, version)) return { path: chart };
    return `is at version ${version}, and not at ${release.version}. Remove version, which a local chart does not need.`;
}

/** A text says why the chart cannot be had. */
export function obtain(helm: Helm, release: ChartRelease): Promise<Obtained | string> {
    return release.origin === "folder" ? inspect(helm, release) : withPrivateFolder((dir) => pull(helm, release, dir));
}
