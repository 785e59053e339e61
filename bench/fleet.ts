// `plan` and `status` beside thousands of a pool's members, which are Node objects on a controller in the lab.
import assert from "node:assert/strict";
import { recordText } from "../core/node/record";
import { parseScript } from "../operations/status/folder";
import { type Lab, skipWithoutLab, until, withLab } from "../tests/lab/harness";
import { Operator } from "../tests/lab/operator";
import { memberNames, nodeObject } from "./crowd";
import { inTurn, ratioRow, type Row, timed } from "./measure";

const pool = "general";
/** These would find that no kubelet is behind the Nodes, and give each a pod and a range. */
const extraFlags = ["--controllers=*,-node-lifecycle-controller,-daemonset-controller,-node-ipam-controller"];
const holder = "-ojsonpath={.spec.holderIdentity}";

async function addMembers(lab: Lab, names: string[]): Promise<void> {
    const { digest, record } = parseScript(lab.asset(`pools/${pool}/install.sh`));
    const metadata = {
        labels: { "node-restriction.kubernetes.io/pool": pool },
        annotations: { "cluster-bootstrap/files": digest, "cluster-bootstrap/record": recordText(record) },
    };
    const items = names.map((name) => nodeObject(name, metadata, `v${lab.kubernetes}`));
    await lab.kubectl(["create", "--validate=false", "-f-"], {
        input: JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    });
}

async function measure(lab: Lab): Promise<Row[]> {
    const operator = await Operator.create(lab, ["c1"]);
    lab.writeDescription(lab.describe(["c1"], [], { ssh: { user: "ops" }, pools: { [pool]: {} } }));
    await operator.edit({});
    await operator.run("apply", "cluster.yaml", "--yes");
    await operator.run("verify");
    const leader = () => lab.kubectl(["get", "lease/kube-controller-manager", "-nkube-system", holder]);
    const replaced = await leader();
    await operator.edit({ controllerManager: { extraFlags } });
    await operator.run("apply", "cluster.yaml", "--yes");
    // `status` cannot tell: it finds the old leader's lease good until that runs out.
    await until("a new leader", async () => (await leader()) !== replaced);
    // It would label them one by one.
    await lab.node("c1").run("pkill -STOP -f 'run reconcile$'");

    const peaks = { plan: 0, status: 0 };
    const sampler =
        (name: keyof typeof peaks, ...more: string[]) =>
        async () => {
            const [program = "", ...words] = lab.inHub(["cluster-bootstrap", name, ...more]);
            const { seconds, peakBytes, stdout } = await timed(program, words, { cwd: lab.folder, watchMemory: true });
            assert.match(stdout, name === "plan" ? /Nothing to do/ : /\b(501|5,?001)\b/);
            peaks[name] = peakBytes / 2 ** 20;
            return seconds;
        };
    const samplers = { plan: sampler("plan", "cluster.yaml"), status: sampler("status") };
    await addMembers(lab, memberNames(0, 500));
    const few = await inTurn(3, samplers);
    await addMembers(lab, memberNames(500, 5000));
    const many = await inTurn(3, samplers);
    return (["plan", "status"] as const).flatMap((name) => [
        ratioRow(`\`${name}\`, 5,000 Nodes`, many[name], "500 Nodes", few[name], 10),
        {
            measure: `Peak memory of \`${name}\`, 5,000 Nodes`,
            result: `${peaks[name].toFixed(0)} MiB`,
            target: "< 1,024 MiB",
            met: peaks[name] < 1024,
        },
    ]);
}

export async function fleetRows(): Promise<Row[]> {
    const obstacle = skipWithoutLab("ssh", "ssh-keygen");
    return obstacle ? [{ measure: "`plan` and `status`", result: `not measured: ${obstacle}` }] : withLab(measure);
}
