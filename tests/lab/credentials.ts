// What a machine can do with the credentials that it was given.
import { parse } from "yaml";
import { type Lab, type LabNode, type Outcome, succeeded, until } from "./harness";

/** kubectl on a node, as its kubelet. */
export const asKubelet = (node: LabNode, ...args: string[]): Promise<Outcome> =>
    node.attempt(["kubectl", "--kubeconfig=/etc/kubernetes/kubelet.conf", ...args]);

let requests = 0;

/** Asks, with the join token that `node` holds, for the certificate of the node `name`. Gives the verdict. */
export async function requestNodeCertificate(lab: Lab, node: LabNode, name: string): Promise<string> {
    const subject = `/O=system:nodes/CN=system:node:${name}`;
    const request = await node.run(
        `openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /dev/null -subj ${subject} | base64 -w0`,
    );
    const metadata = { name: `request-${++requests}` };
    const spec = {
        request,
        signerName: "kubernetes.io/kube-apiserver-client-kubelet",
        usages: ["digital signature", "client auth"],
    };
    const input = JSON.stringify({
        apiVersion: "certificates.k8s.io/v1",
        kind: "CertificateSigningRequest",
        metadata,
        spec,
    });
    const create = "kubectl --kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf create --validate=false -f -";
    succeeded("the request", await node.attempt(create, { input }));

    return until(`a verdict on ${name}`, async () => {
        const { status } = parse(await lab.kubectl(["get", "csr", metadata.name, "-o=json"]));
        if (status.certificate) return "issued";
        return status.conditions?.some(({ type }: { type: string }) => type === "Denied") ? "denied" : "";
    });
}
