// The lab's baseline: a cluster's life as kubeadm's manual has it, from the same programs and images.
import { readFileSync } from "node:fs";
import { toYamlStream } from "../core/manifest";
import type { Settings } from "../core/settings";
import type { Lab, LabNode } from "../tests/lab/harness";
import { tool } from "../tests/support/tools";
import { controllers, newer, type Operations, secondsOf, timeBoot, worker } from "./site";

const limit = { timeoutSeconds: 600 };
const token = "bench0.0123456789abcdef";
const certificateKey = "0123456789abcdef".repeat(4);
const apiVersion = "kubeadm.k8s.io/v1beta4";
const tagOf = (image = "") => image.split(":").pop();

const containerdUnit = `[Service]
Type=notify
ExecStart=/usr/bin/containerd
Delegate=yes
KillMode=process
`;

// As Kubernetes's packages have it, less the ten seconds between restarts, which would count against kubeadm.
const kubeletUnit = `[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/local/bin/kubelet --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS \\
  --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf
Restart=always
RestartSec=1
`;

function configuration(settings: Settings, node: LabNode, first: LabNode): object[] {
    const endpoint = `${first.address}:6443`;
    const localAPIEndpoint = { advertiseAddress: node.address };
    const nodeRegistration = {
        name: node.name,
        imagePullPolicy: "Never",
        ignorePreflightErrors: ["all"],
        kubeletExtraArgs: [{ name: "node-ip", value: node.address }],
    };
    if (node !== first) {
        const discovery = { bootstrapToken: { apiServerEndpoint: endpoint, token, unsafeSkipCAVerification: true } };
        const role =
            settings.nodes[node.name]?.role === "controller"
                ? { controlPlane: { localAPIEndpoint, certificateKey } }
                : {};
        return [{ apiVersion, kind: "JoinConfiguration", discovery, nodeRegistration, ...role }];
    }
    const images = settings.containerImages;
    return [
        {
            apiVersion,
            kind: "InitConfiguration",
            bootstrapTokens: [{ token }],
            certificateKey,
            localAPIEndpoint,
            nodeRegistration,
        },
        {
            apiVersion,
            kind: "ClusterConfiguration",
            kubernetesVersion: `v${settings.kubernetesVersion}`,
            controlPlaneEndpoint: endpoint,
            networking: { podSubnet: settings.podCidr, serviceSubnet: settings.serviceCidr },
            dns: { imageTag: tagOf(images.coredns) },
            etcd: { local: { imageTag: tagOf(images.etcd) } },
        },
        // What the sandbox needs of any cluster.
        {
            apiVersion: "kubelet.config.k8s.io/v1beta1",
            kind: "KubeletConfiguration",
            imageGCHighThresholdPercent: 100,
            evictionHard: { "nodefs.available": "1Gi" },
        },
        {
            apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
            kind: "KubeProxyConfiguration",
            conntrack: { maxPerCore: 0 },
        },
    ];
}

/** Everything that kubeadm expects of a machine. None of it is timed. */
async function prepareForKubeadm(settings: Settings, node: LabNode, first: LabNode): Promise<void> {
    await node.write("/usr/local/bin/kubeadm", readFileSync(tool("kubeadm", settings.kubernetesVersion)), "755");
    await node.write("/etc/kubeadm.yaml", toYamlStream(configuration(settings, node, first)));
    await node.write("/etc/systemd/system/containerd.service", containerdUnit, "644");
    await node.write("/etc/systemd/system/kubelet.service", kubeletUnit, "644");
    await node.write(
        "/etc/containerd/config.toml",
        `version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${settings.containerImages.pause}"
restrict_oom_score_adj = true
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true }
`,
    );
    await node.run(`echo 1 | tee /proc/sys/net/ipv4/ip_forward /proc/sys/net/bridge/bridge-nf-call-iptables
        systemctl daemon-reload
        systemctl start containerd`);
}

/** Controllers join one at a time, since etcd takes one learner at a time. Workers join meanwhile. */
async function runKubeadm([first, ...others]: [LabNode, ...LabNode[]], workers: LabNode[]): Promise<void> {
    // The lab's CoreDNS is older than the "disable" lines in kubeadm's Corefile.
    await first.run(
        `kubeadm init --config /etc/kubeadm.yaml --upload-certs --skip-phases=addon/coredns
        kubeadm init phase addon coredns --config /etc/kubeadm.yaml --print-manifest | grep -vE '^ +disable ' |
            kubectl --kubeconfig /etc/kubernetes/admin.conf create --validate=false -f -`,
        limit,
    );
    const join = (node: LabNode) => node.run("kubeadm join --config /etc/kubeadm.yaml", limit);
    const inTurn = async () => {
        for (const node of others) await join(node);
    };
    await Promise.all([inTurn(), ...workers.map(join)]);
}

/** Its manual moves the manifests away and waits 20 seconds, twice. This waits only as long as it takes. */
const renew = `kubeadm certs renew all
    mkdir -p /etc/kubernetes/away
    mv /etc/kubernetes/manifests/*.yaml /etc/kubernetes/away
    while pgrep -x 'etcd|kube-apiserver|kube-controller|kube-scheduler'; do sleep 0.5; done
    mv /etc/kubernetes/away/*.yaml /etc/kubernetes/manifests
    for check in 6443/readyz 10257/healthz 10259/healthz; do until curl -fsk -m5 https://127.0.0.1:$check; do sleep 0.5; done; done`;

/** The new programs are on the disk beforehand, where ours downloads them. */
async function upgrade(lab: Lab): Promise<void> {
    const first = lab.node(controllers[0]);
    const kubectl = (words: string) =>
        first.run(`until kubectl --kubeconfig /etc/kubernetes/admin.conf ${words}; do sleep 0.5; done`, limit);
    for (const name of [...controllers, worker]) {
        const step = name === first.name ? `apply v${newer} --yes` : "node";
        const options = "--ignore-preflight-errors=all --skip-phases=addon/coredns";
        await lab.node(name).run(`kubeadm upgrade ${step} ${options}`, limit);
        await kubectl(`drain ${name} --ignore-daemonsets`);
        await lab.node(name).run("mv /opt/kubelet /usr/local/bin/kubelet; systemctl restart kubelet");
        await kubectl(`uncordon ${name}`);
        await kubectl(`wait node/${name} --for=jsonpath={.status.nodeInfo.kubeletVersion}=v${newer}`);
    }
}

/** Gives the seconds. */
export async function bootKubeadm(lab: Lab): Promise<number> {
    await Promise.all([lab.addNodes([...controllers, worker]), lab.expect(lab.describe([...controllers], [worker]))]);
    const [first, ...others] = controllers.map((name) => lab.node(name));
    await Promise.all(lab.nodes.map((node) => node.loadImages()));
    await Promise.all(lab.nodes.map((node) => prepareForKubeadm(lab.settings, node, first)));
    return timeBoot(lab, () => runKubeadm([first, ...others], [lab.node(worker)]));
}

export async function operateKubeadm(lab: Lab): Promise<Operations> {
    const boot = await bootKubeadm(lab);
    const renewal = await secondsOf("renewal", async () => {
        for (const name of controllers) await lab.node(name).run(renew, limit);
    });

    await lab.expect(lab.describe([...controllers], [worker], { kubernetesVersion: newer }));
    for (const node of lab.nodes) {
        await node.loadImages();
        await node.write("/usr/local/bin/kubeadm", readFileSync(tool("kubeadm", newer)), "755");
        await node.write("/opt/kubelet", readFileSync(tool("kubelet", newer)), "755");
    }
    return { boot, renewal, upgrade: await secondsOf("upgrade", () => upgrade(lab)) };
}
