// Finds the real programs that tests run, and decides what happens when one is missing.
import { bundles } from "../../scripts/tools/catalog";
import { locate } from "../../scripts/tools/locate";

export { etcdVersions, kubernetesVersions } from "../../scripts/tools/catalog";

const found = new Map<string, string | undefined>();

function find(name: string, version?: string): string | undefined {
    const matches = (pinned = "") => version === undefined || `${pinned}.`.startsWith(`${version}.`);
    const bundle = bundles.find((bundle) => name in bundle.programs && matches(bundle.version));
    if (!bundle) throw new Error(`${label(name, version)} is not in scripts/tools/catalog.ts`);
    const key = `${bundle.id}/${name}`;
    if (!found.has(key)) found.set(key, locate(bundle, name));
    return found.get(key);
}

const label = (name: string, version?: string) => (version ? `${name} ${version}` : name);
const missing = (what: string) => `${what} is not installed: run \`npm run tools\``;

/** The path of a program. `version` may be a prefix ("1.33"); without it, the newest pinned one is meant. */
export function tool(name: string, version?: string): string {
    const file = find(name, version);
    if (!file) throw new Error(missing(label(name, version)));
    return file;
}

/** For a test's `skip` option: false, or the reason. Under CI=true nothing may be skipped, so it throws instead. */
export function skipUnless(condition: boolean, reason: string): string | false {
    if (condition) return false;
    if (process.env.CI === "true") throw new Error(`A test cannot run, and CI=true allows no skip: ${reason}`);
    return reason;
}

/** `describe("…", { skip: skipWithout("pulumi", "etcd@3.4", "root") }, …)` */
export function skipWithout(...needs: string[]): string | false {
    const reasons = needs.flatMap((need) => {
        if (need === "root") return process.getuid?.() === 0 ? [] : ["it needs root"];
        const [name = "", version] = need.split("@");
        return find(name, version) ? [] : [missing(label(name, version))];
    });
    return skipUnless(reasons.length === 0, reasons.join("; "));
}

/** For programs that stay on loopback. Node reads that file at every start, which can take longer than the rest. */
export const noExtraAuthorities = { NODE_EXTRA_CA_CERTS: undefined };
