// Files that people give by mistake, with what to give instead.
import type { Problem } from "../core/problems";
import { isMap, valueAt, type Data } from "./data";

const describeIt = "Describe the cluster in a cluster.yaml instead.";
const giveValues = "Give the values instead: a .tfvars or .tfvars.json file.";

const firstThat = <T>(kinds: [test: (subject: T) => boolean, message: string][], subject: T) =>
    kinds.find(([test]) => test(subject))?.[1];
const matches = (pattern: RegExp) => (text: string) => pattern.test(text);

/** For bytes that are not text. */
export function binaryKind(bytes: Buffer): string | undefined {
    const start = bytes.toString("latin1", 0, 262);
    if (start.startsWith("%PDF")) return "This is a PDF file. Give the plain text file that it shows.";
    if (start.startsWith("age-encryption.org/") || start.startsWith("\0GITCRYPT"))
        return "This file is encrypted. Decrypt it first.";
    if (start.startsWith("PK\x03\x04") || start.startsWith("\x1f\x8b") || start.slice(257) === "ustar")
        return "This is an archive or an office document. Unpack it, or save it as plain text.";
    return undefined;
}

/** By a file's first statement, which none of our formats can begin with. */
export function foreignCode(start: string): string | undefined {
    return firstThat(
        [
            [
                matches(/^(cluster|component|backend) +"[^"\n]*" *\{/),
                "This is a Lokomotive configuration, which only lokoctl reads. Give the variables of its Terraform " +
                    "module in a .tfvars file, or describe the cluster in a cluster.yaml.",
            ],
            [
                matches(/^(variable|module|resource|provider|terraform|locals|output|data)( +"[^"\n]*")* *\{/),
                `This is Terraform code. ${giveValues}`,
            ],
        ],
        start,
    );
}

const texts: [(text: string) => boolean, string][] = [
    [matches(/^\s*<(!doctype|html|\?xml)/i), "This is a web page or XML. Download the raw file."],
    [matches(/^\{\\rtf/), "This is rich text. Save it as plain text."],
    [matches(/^version https:\/\/git-lfs/), "This is a Git LFS pointer. Run `git lfs pull` first."],
    [
        matches(/^(\$ANSIBLE_VAULT|age-encryption\.org\/|-----BEGIN (AGE ENCRYPTED FILE|PGP MESSAGE))/),
        "This file is encrypted. Decrypt it first.",
    ],
    [
        matches(/^\s*-----BEGIN CERTIFICATE/),
        "This is a certificate. To keep a cluster's CAs, give the folder that holds them and their keys.",
    ],
    [matches(/^#!/), `This is a script. ${describeIt}`],
    [
        matches(/^(import .* from ["']|const .* = require\()/m),
        "This is a program. Run it with `pulumi up`, or describe the cluster in a cluster.yaml.",
    ],
    [
        matches(/^\[(all|kube[-_]node)(:\w+)?\]$|^[\w.-]+ +ansible_host=/m),
        "This is an Ansible inventory. List the machines under `nodes` in a cluster.yaml.",
    ],
];

/** For a text that could not be read. */
export function foreignText(text: string, file: string): Problem | undefined {
    const lineOf = (pattern: RegExp) => text.split("\n").findIndex((line) => pattern.test(line)) + 1;
    const kind = firstThat(texts, text);
    if (kind) return { path: file, message: kind };
    if (/^<{7} /m.test(text))
        return { path: `${file}:${lineOf(/^<{7} /)}`, message: "This is a merge conflict. Resolve it first." };
    if (/^```/m.test(text)) {
        const message = "This line is a Markdown code fence. Keep only what stands between the fences.";
        return { path: `${file}:${lineOf(/^```/)}`, message };
    }
    return undefined;
}

const has =
    (...keys: string[]) =>
    (map: Data) =>
        keys.every((key) => Object.hasOwn(map, key));
const inGroup = (pattern: RegExp) => (map: Data) => typeof map.apiVersion === "string" && pattern.test(map.apiVersion);

const documents: [(map: Data) => boolean, string][] = [
    [(map) => isMap(map.sops) && has("mac")(map.sops), "This file is encrypted with SOPS. Decrypt it first."],
    [has("terraform_version", "lineage"), `This is Terraform's state. ${giveValues}`],
    [has("terraform_version", "format_version"), `This is a Terraform plan. ${giveValues}`],
    [has("clusters", "contexts"), `This is a kubeconfig, which gives access to a cluster. ${describeIt}`],
    [
        inGroup(/^kubelet\.config\./),
        "This is a kubelet's configuration. Put its settings in kubelet.extraConfig of a cluster.yaml.",
    ],
    [inGroup(/^kubeadm\./), `This is kubeadm's configuration, which is not read. ${describeIt}`],
    [
        inGroup(/k0sproject\.io|^kind\.x-k8s\.io|^kubeone\.|^kops\.|^eksctl\./),
        `This is another installer's file. ${describeIt}`,
    ],
    [
        has("apiVersion", "kind"),
        "This is a Kubernetes object, not the description of a cluster. To apply it, put it in extraManifests.",
    ],
    [has("version", "machine", "cluster"), `This is a Talos machine's configuration. ${describeIt}`],
    [
        (map) => has("write_files", "runcmd")(map) || valueAt(map, ["ignition", "version"]) !== undefined,
        `This is a machine's boot file. ${describeIt}`,
    ],
    [has("$schema", "properties"), `This is a JSON Schema, which is for editors. ${describeIt}`],
    [
        (map) =>
            has("encryptionsalt")(map) ||
            has("version", "checkpoint")(map) ||
            has("version", "deployment")(map) ||
            (has("name", "runtime")(map) && Object.keys(map).every((key) => pulumiKeys.includes(key))),
        `This is one of Pulumi's own files. ${describeIt}`,
    ],
];

const pulumiKeys = ["name", "runtime", "description", "main", "config", "packages", "plugins", "backend", "template"];

/** By a document's top-level keys. */
export function foreignDocument(map: Data): string | undefined {
    return firstThat(documents, map);
}
