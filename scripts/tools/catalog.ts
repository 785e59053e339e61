// Every program that the tests run, with its pinned version and where it comes from.
import { realpathSync } from "node:fs";
import path from "node:path";

const checkout = path.resolve(__dirname, "../..");

/** The ignored folder that holds what `npm run tools` installs. */
export function toolsFolder(): string {
    const folder = path.join(checkout, ".tools");
    try {
        return realpathSync(folder);
    } catch {
        return folder;
    }
}

export type Source =
    /** A script by the program's makers. It puts the programs in `<folder>/bin`. */
    | { kind: "installer"; url: string; args: (folder: string) => string[] }
    | { kind: "conda"; packages: string[] }
    /** Installed on the machine, without starting any service. */
    | { kind: "apt"; packages: string[] }
    /** Unpacked into the bundle's folder, since installing them would change how the machine boots or runs. */
    | { kind: "deb"; packages: string[]; suite?: string }
    | { kind: "machine"; suite: string }
    /** The package files that the lab's machine lacks for these. */
    | { kind: "machine-packages"; packages: string[] };

export interface Bundle {
    /** Also the name of its folder. */
    id: string;
    version?: string;
    /** Each program, with the arguments that make it print its version, if a copy on PATH can be checked so. */
    programs: Record<string, string[] | undefined>;
    /** Where a program is inside the folder, if not in `bin/`. */
    files?: Record<string, string>;
    /** What a copy on PATH must print. Without it any copy will do. */
    fits?: RegExp;
    /** Nothing on PATH can stand in for it. */
    ownCopyOnly?: true;
    /** No test outside tests/lab needs it. */
    labOnly?: true;
    /** Installed only when its id is named, since few slow tests need it. */
    onRequest?: true;
    /** Tried in order. */
    sources: Source[];
}

/** The first is the default. */
export const kubernetesVersions = ["1.34.3", "1.33.4", "1.32.3"] as const;
export const etcdVersions = ["3.5.16", "3.4.16"] as const;

const version = ["--version"];
const exactly = (text: string) => new RegExp(`(^|[\\s"v])${text.replaceAll(".", "\\.")}($|[\\s"])`);
const conda = (...packages: string[]): Source => ({ kind: "conda", packages });
const any = (...names: string[]) => Object.fromEntries(names.map((name) => [name, undefined]));

const kubernetes = (release: string): Bundle => ({
    id: `kubernetes-${release}`,
    version: release,
    programs: {
        "kube-apiserver": version,
        "kube-controller-manager": version,
        "kube-scheduler": version,
        "kube-proxy": version,
        kubelet: version,
        kubeadm: ["version", "-o", "short"],
        kubectl: ["version", "--client"],
    },
    fits: exactly(release),
    sources: [conda(...["server", "node", "client"].map((part) => `kubernetes-${part}=${release}`))],
});

const terraformProvider = (name: string, release: string): Bundle => {
    const program = `terraform-provider-${name}`;
    return {
        id: `${program}-${release}`,
        version: release,
        programs: any(program),
        ownCopyOnly: true,
        files: {
            [program]: `plugins/registry.terraform.io/hashicorp/${name}/${release}/linux_amd64/${program}_v${release}`,
        },
        sources: [conda(`${program}=${release}`)],
    };
};

const installed = (name: string, ...programs: string[]): Bundle => ({
    id: name,
    programs: any(...programs),
    sources: [{ kind: "apt", packages: [name] }],
});

const unpacked = (name: string, ...programs: string[]): Bundle => ({
    id: name,
    programs: any(...programs),
    sources: [{ kind: "deb", packages: [name] }],
});

const forLab = (bundle: Bundle): Bundle => ({ ...bundle, labOnly: true });

const machine = (release: string, suite: string): Bundle => ({
    id: `machine-${release}`,
    version: release,
    programs: any("machine"),
    ownCopyOnly: true,
    labOnly: true,
    files: { machine: "." },
    sources: [{ kind: "machine", suite }],
});

export const bundles: Bundle[] = [
    {
        id: "pulumi-3.125.0",
        version: "3.125.0",
        programs: { pulumi: ["version"] },
        fits: /^v3\.(12[5-9]|1[3-9]\d|[2-9]\d\d)\./,
        sources: [
            {
                kind: "installer",
                url: "https://get.pulumi.com",
                args: (folder) => ["--version", "3.125.0", "--install-root", folder, "--no-edit-path"],
            },
            conda("pulumi-core=3.125.0"),
        ],
    },
    ...kubernetesVersions.map(kubernetes),
    {
        id: "etcd-3.5.16",
        version: "3.5.16",
        programs: { etcd: version, etcdctl: ["version"], etcdutl: ["version"] },
        files: { etcd: "usr/bin/etcd", etcdctl: "usr/bin/etcdctl", etcdutl: "usr/bin/etcdutl" },
        fits: exactly("3.5.16"),
        sources: [{ kind: "deb", packages: ["etcd-server", "etcd-client"], suite: "trixie" }],
    },
    {
        id: "etcd-3.4.16",
        version: "3.4.16",
        programs: { etcd: version, etcdctl: ["version"] },
        fits: exactly("3.4.16"),
        sources: [conda("etcd=3.4.16")],
    },
    {
        id: "coredns-1.8.4",
        version: "1.8.4",
        programs: { coredns: ["-version"] },
        fits: /CoreDNS-1\.8\.4\b/,
        sources: [conda("coredns=1.8.4")],
    },
    {
        id: "opentofu-1.11.5",
        version: "1.11.5",
        programs: { tofu: ["version"] },
        fits: /OpenTofu v1\.(1[1-9]|[2-9]\d)\./,
        sources: [
            {
                kind: "installer",
                url: "https://get.opentofu.org/install-opentofu.sh",
                args: (folder) => [
                    ...["--install-method", "standalone", "--opentofu-version", "1.11.5"],
                    ...["--install-path", path.join(folder, "bin"), "--symlink-path", "-"],
                ],
            },
            conda("opentofu=1.11.5"),
        ],
    },
    {
        id: "helm-4.2.0",
        version: "4.2.0",
        programs: { helm: ["version", "--short"] },
        fits: /^v4\./,
        sources: [conda("kubernetes-helm=4.2.0")],
    },
    {
        id: "helm-3.19.0",
        version: "3.19.0",
        programs: { helm: ["version", "--short"] },
        fits: /^v3\.(19|[2-9]\d)\./,
        sources: [conda("kubernetes-helm=3.19.0")],
    },
    terraformProvider("tls", "4.3.0"),
    terraformProvider("random", "3.9.0"),
    {
        id: "shellcheck-0.11.0",
        version: "0.11.0",
        programs: { shellcheck: version },
        fits: exactly("0.11.0"),
        sources: [conda("shellcheck=0.11.0")],
    },
    {
        id: "actionlint-1.7.12",
        version: "1.7.12",
        programs: { actionlint: version },
        fits: /^v?1\.7\./,
        sources: [conda("actionlint=1.7.12")],
    },
    {
        id: "seaweedfs-4.18",
        version: "4.18",
        programs: { weed: ["version"] },
        fits: exactly("4.18"),
        sources: [conda("seaweedfs=4.18")],
    },
    {
        id: "skopeo-1.22.0",
        version: "1.22.0",
        programs: { skopeo: version },
        fits: /^skopeo version 1\./,
        sources: [conda("skopeo=1.22.0")],
    },
    {
        id: "node-24",
        version: "24",
        programs: { node: version },
        fits: /^v24\./,
        sources: [conda("nodejs=24.16.0")],
    },
    { id: "node-20", version: "20", programs: { node: version }, fits: /^v20\./, sources: [conda("nodejs=20")] },
    installed("age", "age", "age-keygen"),
    installed("curl", "curl"),
    forLab(installed("gnupg", "gpg", "gpgconf")),
    installed("iproute2", "ip"),
    forLab(installed("mmdebstrap", "mmdebstrap")),
    installed("openssh-client", "ssh", "ssh-keygen"),
    installed("openssh-server", "sshd"),
    installed("openssl", "openssl"),
    installed("procps", "pgrep"),
    installed("systemd", "systemd-analyze"),
    installed("util-linux", "unshare", "nsenter"),
    unpacked("bind9-dnsutils", "dig"),
    forLab(unpacked("bird2", "bird")),
    forLab(unpacked("busybox-static", "busybox")),
    unpacked("cloud-init", "cloud-init"),
    unpacked("containerd", "containerd", "ctr"),
    forLab(unpacked("crun", "crun")),
    unpacked("docker-registry", "docker-registry"),
    unpacked("haproxy", "haproxy"),
    unpacked("ignition", "ignition-validate"),
    unpacked("keepalived", "keepalived"),
    unpacked("prometheus", "promtool"),
    unpacked("prometheus-node-exporter", "prometheus-node-exporter"),
    unpacked("nftables", "nft"),
    forLab(unpacked("runc", "runc")),
    unpacked("tinyproxy-bin", "tinyproxy"),
    installed("chromium", "chromium"),
    machine("12", "bookworm"),
    { ...machine("13", "trixie"), onRequest: true },
    {
        id: "keepalived-packages",
        programs: any("keepalived-packages"),
        ownCopyOnly: true,
        labOnly: true,
        files: { "keepalived-packages": "." },
        sources: [{ kind: "machine-packages", packages: ["keepalived"] }],
    },
    {
        id: "iscsi-packages",
        programs: any("iscsi-packages"),
        ownCopyOnly: true,
        labOnly: true,
        files: { "iscsi-packages": "." },
        sources: [{ kind: "machine-packages", packages: ["open-iscsi"] }],
    },
];
