// The rows that need no Pulumi engine.
import path from "node:path";
import { readInputs } from "../formats";
import { bundle } from "../scripts/bundle";
import { networkData, writeAirshipRepository } from "../tests/support/airship";
import { scratchFolder } from "../tests/support/folders";
import { tool } from "../tests/support/tools";
import { inTurn, ratioRow, timed, type Row } from "./measure";
import { clusterFolder, command } from "./workspace";

/** One node's certificates and kubeconfigs. With its version and address given, kubeadm looks nothing up. */
async function kubeadm(): Promise<number> {
    const dir = scratchFolder();
    const program = tool("kubeadm");
    const version = (await timed(program, ["version", "-o", "short"])).stdout.trim();
    const common = [
        `--kubernetes-version=${version}`,
        "--apiserver-advertise-address=192.0.2.11",
        `--cert-dir=${dir}/pki`,
    ];
    const certificates = await timed(program, ["init", "phase", "certs", "all", ...common]);
    const kubeconfigs = await timed(program, [
        "init",
        "phase",
        "kubeconfig",
        "all",
        ...common,
        `--kubeconfig-dir=${dir}`,
    ]);
    return certificates.seconds + kubeconfigs.seconds;
}

export async function renderRows(): Promise<Row[]> {
    const dir = clusterFolder(0);
    // Built as the package's own entry points are.
    const render = path.join(__dirname, "../dist/issue-and-render.js");
    bundle("bench/issue-and-render.ts", render);
    const times = await inTurn(15, {
        kubeadm,
        render: async () => (await timed(process.execPath, [render, "cluster.json"], { cwd: dir })).seconds,
        check: async () => (await command(dir, ["check", "cluster.yaml"])).seconds,
        manifests: async () => (await command(dir, ["manifests", "cluster.yaml"])).seconds,
    });
    const beside = "kubeadm, one node";
    return [
        ratioRow("Issue and render three controllers", times.render, beside, times.kubeadm, 0.5),
        ratioRow("`check`", times.check, beside, times.kubeadm, 0.3),
        ratioRow("`manifests`", times.manifests, beside, times.kubeadm, 0.3),
    ];
}

export async function airshipRows(): Promise<Row[]> {
    const reader = (scale: number) => {
        const root = scratchFolder();
        writeAirshipRepository(root, scale);
        return async () => {
            const started = performance.now();
            const { args } = await readInputs([root]);
            if (args.podCidr !== networkData.kubernetes.pod_cidr) throw new Error("The Airship site was misread.");
            return (performance.now() - started) / 1000;
        };
    };
    const samplers = { usual: reader(1), large: reader(10) };
    await samplers.usual();
    const times = await inTurn(3, samplers);
    // "About ten times" is taken as at most twelve.
    return [ratioRow("Read an Airship repository of 10 MB", times.large, "1 MB", times.usual, 12)];
}
