// The operator's own `helm`. Secrets reach it on standard input or in private files, and never among its arguments.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import which from "which";
import type { ChartRelease } from "../../core/addons/charts";
import { masked, maskText } from "../../core/settings/mask";

export interface HelmOutcome {
    ok: boolean;
    stdout: string;
    stderr: string;
}

/** These would send Helm to another cluster or store, or make it print the values. */
const misleading = /^HELM_(KUBE.*|NAMESPACE|DRIVER.*|DEBUG)$/;
const proxies = /^(https?|all)_proxy$/i;

async function run(program: string, args: string[], input: string, ignored: RegExp[]): Promise<HelmOutcome> {
    const kept = Object.entries(process.env).filter(([name]) => !ignored.some((pattern) => pattern.test(name)));
    // In a group of its own, a terminal's Ctrl-C lets it finish, as it does a machine's script.
    const child = spawn(program, args, { env: Object.fromEntries(kept), detached: true });
    const end = () => child.kill();
    process.once("exit", end);
    child.stdin.on("error", () => undefined).end(input);
    try {
        const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
        return { ok: child.exitCode === 0, stdout, stderr };
    } finally {
        process.off("exit", end);
    }
}

export class Helm {
    private constructor(
        private readonly program: string,
        private readonly major: number,
    ) {}

    /** A text says why there is none that will do. Releases have labels since 3.13. */
    static async find(): Promise<Helm | string> {
        const remedy = "Install Helm 3.13 or later: https://helm.sh/docs/intro/install/";
        const program = await which("helm", { nothrow: true });
        if (!program) return `needs the program helm on this machine's PATH. ${remedy}`;
        const { stdout } = await run(program, ["version", "--short"], "", [misleading]);
        const [major = 0, minor = 0] = /^v(\d+)\.(\d+)/.exec(stdout)?.slice(1).map(Number) ?? [];
        if (major > 3 || (major === 3 && minor >= 13)) return new Helm(program, major);
        return `needs a newer helm than ${program}${major ? `, which is ${major}.${minor}` : ""}. ${remedy}`;
    }

    /** A command that fetches or reads a chart. */
    local(...args: string[]): Promise<HelmOutcome> {
        return run(this.program, args, "", [misleading]);
    }

    /** A command on the cluster, which has been found to answer without a proxy. */
    remote(kubeconfig: string, args: string[], input = ""): Promise<HelmOutcome> {
        return run(this.program, [...args, `--kubeconfig=${kubeconfig}`], input, [misleading, proxies]);
    }

    get rollbackFlag(): string {
        return this.major > 3 ? "--rollback-on-failure" : "--atomic";
    }

    /** Helm 4 would stop at a field that somebody has changed by hand, where Helm 3 puts it back. */
    get overridingFlags(): string[] {
        return this.major > 3 ? ["--server-side=true", "--force-conflicts"] : [];
    }
}

function textsIn(value: unknown): string[] {
    if (typeof value === "string") return [value, ...value.split("\n").map((line) => line.trim())];
    if (typeof value === "number") return [`${value}`];
    return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** A shorter value would match ordinary words. */
const shortestHidden = 6;

/** Helm's last words. Its errors, and the API server's, can quote values. */
export function helmWords({ stderr }: HelmOutcome, release?: Pick<ChartRelease, "ownValues" | "login">): string {
    const secrets = textsIn([release?.ownValues, release?.login.password])
        .filter((it) => it.length >= shortestHidden)
        .flatMap((it) => [it, JSON.stringify(it).slice(1, -1), Buffer.from(it).toString("base64")])
        .sort((a, b) => b.length - a.length);
    const error = stderr.slice(Math.max(stderr.search(/^Error: /m), 0));
    const hidden = secrets.reduce((rest, secret) => rest.replaceAll(secret, masked), maskText(error));
    const lines = hidden.split("\n").filter((line) => line.trim() !== "");
    return (
        lines
            .slice(0, 12)
            .map((line) => line.slice(0, 600))
            .join("\n    ") || "helm ended without a word"
    );
}
