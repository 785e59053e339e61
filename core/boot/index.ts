import { once, when } from "../data";
import type { Secrets } from "../pki/types";
import type { Problem } from "../problems";
import type { Settings } from "../settings/types";
import { nodeDescriber } from "../node/describe";
import type { Revisions } from "../node/revisions";
import { type Machine, machineSettings, machinesOf, nodeMachine, poolMachine } from "../settings/machine";
import { joined, packer } from "./pack";
import { type Payload, sealPayload, stubScript } from "./payload";
import { script } from "./script";
import { selfUnpacking } from "./self-unpacking";
import { userDataWriter } from "./user-data";

/** Three renderings of one machine's files and steps. */
export interface BootFiles {
    installScript: string;
    cloudInit: string;
    ignition: string;
    /** What the user data fetches. Only with `bootFiles.payloadUrl`. */
    payload?: Payload;
}

export interface BootFileRenderer {
    node(name: string): BootFiles;
    pool(name: string): BootFiles;
    /** Without `bootFiles.payloadUrl` it renders nothing. */
    payload(kind: Machine["kind"], name: string): Payload | undefined;
    /** What a node reports once it runs these files. */
    digest(name: string): string;
}

export function bootFileRenderer(settings: Settings, secrets: Secrets, revisions?: Revisions): BootFileRenderer {
    const describe = nodeDescriber(settings, secrets, revisions);
    const [pack, userData] = [packer(), userDataWriter(settings)];
    function render(machine: Machine): BootFiles {
        const node = describe(machine);
        const own = machineSettings(settings, machine);
        const { gzip, payloadUrl } = own.bootFiles;
        // A worker's files have to fit EC2's 16 KiB, and its script is often its user data too.
        const packed = gzip || machine.role === "worker";
        const whole = script(node, { firstBoot: false, readable: !packed });
        const firstBoot = script(node, { firstBoot: true, readable: false });
        const sealed = payloadUrl === undefined ? undefined : sealPayload(machine, pack(firstBoot), secrets.tokenSeed);
        const carried = payloadUrl && sealed ? { shared: [], own: stubScript(own, payloadUrl, sealed) } : firstBoot;
        const gzipBase64 = pack(carried).toString("base64");
        return {
            installScript: packed ? selfUnpacking(node, pack(whole)) : joined(whole),
            cloudInit: userData.cloudInit(packed ? { gzipBase64 } : { text: joined(carried) }),
            ignition: userData.ignition(gzipBase64),
            ...(sealed && { payload: { content: sealed.content, name: sealed.name } }),
        };
    }
    return {
        node: (name) => render(nodeMachine(settings, name)),
        pool: (name) => render(poolMachine(settings, name)),
        payload: (kind, name) =>
            machineSettings(settings, { kind, name }).bootFiles.payloadUrl === undefined
                ? undefined
                : render((kind === "node" ? nodeMachine : poolMachine)(settings, name)).payload,
        digest: (name) => `${describe(nodeMachine(settings, name)).variables.DIGEST}`,
    };
}

function* everyMachine(settings: Settings, secrets: Secrets, revisions?: Revisions): Iterable<[Machine, BootFiles]> {
    const renderer = bootFileRenderer(settings, secrets, revisions);
    for (const machine of machinesOf(settings)) yield [machine, renderer[machine.kind](machine.name)];
}

/** Every boot file by its path in the asset folder, one machine at a time. */
export function* bootFileAssets(
    settings: Settings,
    secrets: Secrets,
    revisions?: Revisions,
): Iterable<[string, string]> {
    for (const [{ kind, name }, files] of everyMachine(settings, secrets, revisions)) {
        yield [`${kind}s/${name}/install.sh`, files.installScript];
        yield [`${kind}s/${name}/cloud-init.yaml`, files.cloudInit];
        yield [`${kind}s/${name}/ignition.json`, files.ignition];
        if (!files.payload) continue;
        yield [`${kind}s/${name}/payload`, files.payload.content];
        yield [`${kind}s/${name}/payload-name`, `${files.payload.name}\n`];
    }
}

/** The machines whose user data is larger than `bootFiles.maxBytes`. */
export function checkBootFileSizes(settings: Settings, secrets: Secrets, revisions?: Revisions): Problem[] {
    const renderer = once(() => bootFileRenderer(settings, secrets, revisions));
    const problems: Problem[] = [];
    for (const { kind, name } of machinesOf(settings)) {
        const { gzip, addons, maxBytes, payloadUrl } = machineSettings(settings, { kind, name }).bootFiles;
        if (maxBytes === undefined) continue;
        const remedy = [
            ...when(!payloadUrl, "set bootFiles.payloadUrl"),
            ...when(!gzip, "turn bootFiles.gzip on"),
            ...when(addons && !payloadUrl, "turn bootFiles.addons off"),
            "raise the limit",
        ].join(", ");
        const files = renderer()[kind](name);
        const sizes = (["cloudInit", "ignition"] as const)
            .map((format) => ({ format, bytes: Buffer.byteLength(files[format]) }))
            .filter(({ bytes }) => bytes > maxBytes)
            .map(({ format, bytes }) => `${format} has ${bytes} bytes`);
        if (sizes.length === 0) continue;
        problems.push({
            path: `${kind}s.${name}`,
            message: `Its ${sizes.join(" and its ")}, but bootFiles.maxBytes is ${maxBytes}. You can ${remedy}, or remove it and run installScript over SSH.`,
        });
    }
    return problems;
}
