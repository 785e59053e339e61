// The row that boots whole clusters. It needs root.
import { type Lab, type LabNode, skipWithoutLab, withLab } from "../tests/lab/harness";
import { prepareForKubeadm, runKubeadm } from "./kubeadm-cluster";
import { inTurn, median, ratioRow, type Row } from "./measure";
import { type ProcessorUse, watchProcessors } from "./processor";

const controllers = ["c1", "c2", "c3"] as const;
const worker = "w1";

/** What any cluster runs, however it is made. The kernel cuts names to 15 characters. */
const clusterPrograms = /^(etcd|kube-|kubelet|containerd|coredns)/;
const uses = { ours: [] as ProcessorUse[], kubeadm: [] as ProcessorUse[] };

const noteStarts = `[Service]
ExecStartPre=/bin/sh -c 'date +%%s%%3N >>/run/kubelet-starts'
`;

/** Prints the time at which cluster DNS first gives this node the API's address, and its own API server is ready. */
function awaitAnswer(dns: string, api: string, isController: boolean): string {
    const name = "kubernetes.default.svc.cluster.local".split(".");
    const labels = name.map((label) => `\\x${label.length.toString(16).padStart(2, "0")}${label}`).join("");
    return `
        answers() {
            exec 3<>/dev/udp/${dns}/53 || return
            printf '\\x12\\x34\\x01\\0\\0\\x01\\0\\0\\0\\0\\0\\0${labels}\\0\\0\\x01\\0\\x01' | dd bs=512 iflag=fullblock >&3
            [ "$(timeout 0.5 dd bs=512 count=1 <&3 | tail -c 4 | od -An -tu1 | xargs | tr ' ' .)" = ${api} ]
        }
        until [ -e /run/kubelet-starts ]; do sleep 0.5; done
        until (answers) 2>/dev/null; do sleep 0.5; done
        until ! ${isController} || curl -fsk -o /dev/null https://127.0.0.1:6443/readyz; do sleep 0.5; done
        date +%s%3N`;
}

/** Seconds from the first kubelet's start until DNS answers on all four machines. `prepare` gives what forms the cluster. */
function timeCluster(runs: ProcessorUse[], prepare: (lab: Lab) => Promise<() => Promise<void>>): Promise<number> {
    return withLab(async (lab) => {
        // Both clusters dial their first controller, so neither has a balancer to start.
        const description = lab.describe([...controllers], [worker], { apiServer: undefined });
        await Promise.all([lab.addNodes([...controllers, worker]), lab.up(description)]);
        const onAll = <T>(work: (node: LabNode) => Promise<T>) => Promise.all(lab.nodes.map(work));
        await onAll((node) => node.loadImages());
        await onAll((node) => node.write("/etc/systemd/system/kubelet.service.d/bench.conf", noteStarts, "644"));
        const form = await prepare(lab);

        const { dns, apiServer } = lab.settings;
        const answered = onAll((node) =>
            node.run(awaitAnswer(dns.serviceIp, apiServer.serviceIp, node.name !== worker), { timeoutSeconds: 900 }),
        );
        const stop = watchProcessors(clusterPrograms);
        const [ends] = await Promise.all([answered.finally(() => runs.push(stop())), form()]);
        const starts = await onAll((node) => node.run("head -n 1 /run/kubelet-starts"));
        const seconds = (Math.max(...ends.map(Number)) - Math.min(...starts.map(Number))) / 1000;
        console.error(`  DNS answered after ${seconds.toFixed(1)} s`);
        return seconds;
    });
}

const ours = () => timeCluster(uses.ours, async (lab) => () => lab.install([...controllers, worker]));

const kubeadm = () =>
    timeCluster(uses.kubeadm, async (lab) => {
        const first = lab.node(controllers[0]);
        const others = controllers.slice(1).map((name) => lab.node(name));
        await Promise.all(lab.nodes.map((node) => prepareForKubeadm(lab.settings, node, first)));
        return () => runKubeadm([first, ...others], [lab.node(worker)]);
    });

export async function labRows(): Promise<Row[]> {
    const measure = "First kubelet to cluster DNS, three controllers and a worker";
    const obstacle = skipWithoutLab("kubeadm");
    if (obstacle) return [{ measure, result: `not measured: ${obstacle}` }];
    const times = await inTurn(3, { kubeadm, ours });
    const row = (measure: string, key: keyof ProcessorUse, unit: string): Row => {
        const [result, theirs] = [uses.ours, uses.kubeadm].map(
            (runs) => `${median(runs.map((run) => run[key])).toFixed(0)}${unit}`,
        );
        return { measure, result: result ?? "", beside: `kubeadm: ${theirs}` };
    };
    return [
        ratioRow(measure, times.ours, "kubeadm and its joins", times.kubeadm, 0.6),
        row("Meanwhile, the cores are busy", "busyPercent", "%"),
        row("Processor time of everything", "seconds", " s"),
        row("Of that, etcd, containerd and Kubernetes", "watchedSeconds", " s"),
    ];
}
