// Finds the real programs that tests run, and decides what happens when one is missing.
import path from "node:path";
import { bundles, etcdVersions } from "../../scripts/tools/catalog";
import { locate } from "../../scripts/tools/locate";
import { findUpstream, missingUpstream, upstreamPlace, upstreamProgram } from "./upstream";

export { etcdVersions, kubernetesVersions } from "../../scripts/tools/catalog";

/** The pinned releases and 3.6, which `skipWithout` skips unless it is among upstream's. */
export const etcdReleases = [...etcdVersions, findUpstream("etcd", "3.6")?.version ?? "3.6"];

const found = new Map<string, string | undefined>();

function bundleOf(name: string, version?: string) {
    const matches = (pinned = "") => version === undefined || `${pinned}.`.startsWith(`${version}.`);
    return bundles.find((bundle) => name in bundle.programs && matches(bundle.version));
}

/** Whether only a download from upstream can supply this release. */
const isUnpinned = (name: string, version?: string) => upstreamPlace(name) !== undefined && !bundleOf(name, version);

function find(name: string, version?: string): string | undefined {
    // The pinned engine is old and has no language host, so a whole release takes its place.
    const release = name === "pulumi" ? findUpstream(name, version) : undefined;
    if (release) return path.join(release.folder, "pulumi/pulumi");
    if (isUnpinned(name, version)) return upstreamProgram(name, version);
    const bundle = bundleOf(name, version);
    if (!bundle) throw new Error(`${label(name, version)} is not in scripts/tools/catalog.ts`);
    if (bundle.labOnly && process.env.WITHOUT_LAB_PROGRAMS) {
        throw new Error(`npm test does not install ${name}: take forLab off it in scripts/tools/catalog.ts`);
    }
    const key = `${bundle.id}/${name}`;
    if (!found.has(key)) found.set(key, locate(bundle, name));
    return found.get(key);
}

const label = (name: string, version?: string) => (version ? `${name} ${version}` : name);

function missing(name: string, version?: string): string {
    if (isUnpinned(name, version)) return missingUpstream(upstreamPlace(name)?.download ?? name, version);
    const { id, onRequest } = bundleOf(name, version) ?? {};
    return `${label(name, version)} is not installed: run \`npm run tools${onRequest ? ` -- ${id}` : ""}\``;
}

/**
 * The path of a program. `version` may be a prefix ("1.33"); without it, the newest pinned one is meant. A release that
 * is not pinned comes from upstream's.
 */
export function tool(name: string, version?: string): string {
    const file = find(name, version);
    if (!file) throw new Error(missing(name, version));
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
    const lacking = needs.flatMap((need) => {
        if (need === "root") return process.getuid?.() === 0 ? [] : [{ reason: "it needs root", excused: false }];
        const [name = "", version] = need.split("@");
        const excused = isUnpinned(name, version) || !!bundleOf(name, version)?.onRequest;
        return find(name, version) ? [] : [{ reason: missing(name, version), excused }];
    });
    const reasons = [...new Set(lacking.map(({ reason }) => reason))].join("; ");
    return lacking.some(({ excused }) => excused) ? reasons : skipUnless(lacking.length === 0, reasons);
}

/** For programs that stay on loopback. Node reads that file at every start, which can take longer than the rest. */
export const noExtraAuthorities = { NODE_EXTRA_CA_CERTS: undefined };
