import * as pulumi from "@pulumi/pulumi";
import { cniValuesText } from "../core/addons/cilium/values";
import type { ClusterBootstrapArgs, NodeRole } from "../core/arguments";
import type { Artifacts } from "../core/artifacts";
import { adminKubeconfig, kubeletKubeconfig } from "../core/assets";
import { discoveryArguments, knownDiscoveryDocuments } from "../core/control-plane/discovery";
import type { BootFiles as RenderedFiles } from "../core/boot";
import { once } from "../core/data";
import type { Needs } from "../core/deployment/available";
import { etcdClient, etcdTrust, trustChain } from "../core/pki/files";
import { leafNames } from "../core/pki/names";
import { type CertificateInfo, certificateInfos } from "../core/pki/report";
import { maskText } from "../core/settings/mask";
import { adminServerUrl, etcdClientUrls, serverUrl } from "../core/topology";
import { readArguments } from "./arguments";
import { shareDeployment } from "./cluster-handle";
import { deploy, type Deployment } from "./deployment";
import { types } from "./types";

/** One description of a machine in three forms. Any one of them makes it a node. */
export interface BootFiles {
    /** A script to run as root, such as over SSH. It can be run again. Secret. */
    installScript: pulumi.Output<string>;
    /** User data for cloud-init. Secret. */
    cloudInit: pulumi.Output<string>;
    /** User data for Ignition. Secret. */
    ignition: pulumi.Output<string>;
    /** The encrypted text that the user data fetches, for you to publish. Empty without `bootFiles.payloadUrl`. Secret. */
    payload: pulumi.Output<string>;
    /** The path of `payload` under `bootFiles.payloadUrl`. It changes with the content. Empty without that argument. */
    payloadName: pulumi.Output<string>;
}

/** How to reach etcd as the API server does. */
export interface EtcdAccess {
    /** The members' client URLs. */
    endpoints: pulumi.Output<string[]>;
    /** The CAs that sign etcd's certificates, as PEM. Empty with `etcd.credentials.caFile`. */
    caCert: pulumi.Output<string>;
    /** The client certificate, as PEM. Empty with `etcd.credentials.certFile`. */
    clientCert: pulumi.Output<string>;
    /** Its private key, as PEM. Empty with `etcd.credentials.keyFile`. Secret. */
    clientKey: pulumi.Output<string>;
}

/** A file is rendered when it is first read, so thousands of workers cost only what a program uses of them. */
function bootFiles(
    deployment: Deployment,
    kind: "node" | "pool",
    name: string,
    role: NodeRole,
    needs: Needs,
): BootFiles {
    const lazy = (make: () => pulumi.Output<string>): PropertyDescriptor => ({ enumerable: true, get: once(make) });
    const file = (pick: (files: RenderedFiles) => string) =>
        deployment.fromBootFiles(role, (renderer) => pick(renderer[kind](name)), needs);
    const ofPayload = (part: "content" | "name") =>
        deployment.fromBootFiles(role, (renderer) => renderer.payload(kind, name)?.[part] ?? "", needs);
    const forms: Record<keyof BootFiles, PropertyDescriptor> = {
        installScript: lazy(() => file(({ installScript }) => installScript)),
        cloudInit: lazy(() => file(({ cloudInit }) => cloudInit)),
        ignition: lazy(() => file(({ ignition }) => ignition)),
        payload: lazy(() => ofPayload("content")),
        payloadName: lazy(() => pulumi.unsecret(ofPayload("name"))),
    };
    return Object.defineProperties({}, forms) as BootFiles;
}

/** Everything that a cluster's machines need to become Kubernetes. It creates no machines. */
export class ClusterBootstrap extends pulumi.ComponentResource {
    /** The administrator's kubeconfig. Secret. */
    readonly kubeconfig: pulumi.Output<string>;
    /** A kubeconfig in `system:masters`, for when RBAC is broken. Only a new CA revokes it. Secret. */
    readonly breakGlassKubeconfig: pulumi.Output<string>;
    /** The kubeconfig with which a kubelet that you configure yourself joins. Secret. */
    readonly kubeletKubeconfig: pulumi.Output<string>;
    /** Kubeconfigs, keys, certificates and manifests, by path. Boot files are not among them. Secret. */
    readonly assets: pulumi.Output<Record<string, string>>;
    /** The static pods and add-ons, by path, with credentials masked and without the tokens' Secrets. */
    readonly manifests: pulumi.Output<Record<string, string>>;
    /** The API's URL inside the cluster's network. */
    readonly server: pulumi.Output<string>;
    /** The API's URL in the administrator's kubeconfig. */
    readonly serverAdmin: pulumi.Output<string>;
    /** The address of cluster DNS. */
    readonly clusterDnsServiceIp: pulumi.Output<string>;
    /** What the API server is verified with, as PEM: the cluster's CA, during a rotation both, and any chain. */
    readonly caCert: pulumi.Output<string>;
    /** The public keys that verify service-account tokens, as a JSON Web Key Set. During a rotation it has both. */
    readonly serviceAccountJwks: pulumi.Output<string>;
    /** The OpenID configuration of the first service-account issuer, as JSON. Empty unless that is an `https` URL. */
    readonly openidConfiguration: pulumi.Output<string>;
    /** Every image that the cluster runs, by its key in `containerImages`. */
    readonly images: pulumi.Output<Record<string, string>>;
    /** Every image and download that the machines fetch, with where it is published and where they look for it. */
    readonly artifacts!: pulumi.Output<Artifacts>;
    /** The values with which Cilium's own chart runs this cluster's network, as YAML. Empty for any other `cni`. */
    readonly cniValues: pulumi.Output<string>;
    /** Every CA and leaf, with its names and expiry. */
    readonly certificates: pulumi.Output<CertificateInfo[]>;
    /** etcd's endpoints and client credentials. */
    readonly etcd: EtcdAccess;
    /** Each node's boot files, by its name. */
    readonly nodes: Record<string, BootFiles>;
    /** Each pool's boot files, by its name. */
    readonly pools: Record<string, BootFiles>;

    constructor(name: string, args: ClusterBootstrapArgs, opts?: pulumi.ComponentResourceOptions) {
        const checked = readArguments(args);
        // Arguments passed on would be stored as they are, plain-text keys and passwords included.
        super(types.cluster, name, {}, opts);

        const deployment = deploy(name, checked, this);
        const { shape, fromSettings, fromSecrets } = deployment;
        shareDeployment(this, deployment);
        const only = (...leaves: string[]): Needs => ({ leaves, workers: [] });

        this.kubeconfig = fromSecrets(adminKubeconfig, only(leafNames.admin));
        this.breakGlassKubeconfig = fromSecrets(
            (settings, secrets) => adminKubeconfig(settings, secrets, leafNames.breakGlass),
            only(leafNames.breakGlass),
        );
        this.kubeletKubeconfig = fromSecrets(kubeletKubeconfig, only(leafNames.sharedKubelet));
        this.assets = deployment.assets();
        this.manifests = deployment.manifests();
        this.server = fromSettings(serverUrl, only());
        this.serverAdmin = fromSettings(adminServerUrl, only());
        this.clusterDnsServiceIp = fromSettings((settings) => settings.dns.serviceIp, only());
        this.images = fromSettings((settings) => settings.containerImages, only());
        // It renders a machine of each kind, so that waits until a program reads it.
        Object.defineProperty(this, "artifacts", { enumerable: true, get: once(deployment.artifacts) });
        this.cniValues = fromSettings((settings) => maskText(cniValuesText(settings)), only());
        this.caCert = pulumi.unsecret(fromSecrets((_, secrets) => trustChain(secrets.clusterCa), only()));
        this.certificates = pulumi.unsecret(fromSecrets(certificateInfos, { workers: [] }));

        const discovery = deployment.fromPublicKeys(discoveryArguments, knownDiscoveryDocuments);
        this.serviceAccountJwks = discovery.keys;
        this.openidConfiguration = discovery.configuration;

        const client = (part: "cert" | "key") =>
            fromSecrets((settings, secrets) => etcdClient(settings, secrets)[part] ?? "", only(leafNames.etcdClient));
        const etcdCaCert = fromSecrets((settings, secrets) => etcdTrust(settings, secrets) ?? "", only());
        this.etcd = {
            endpoints: fromSettings((settings) => etcdClientUrls(settings).map(maskText), only()),
            caCert: pulumi.unsecret(etcdCaCert.apply(maskText)),
            clientCert: pulumi.unsecret(client("cert").apply(maskText)),
            clientKey: client("key"),
        };

        const nodes = Object.entries(shape.nodes).map(([node, { role }]) => {
            const needs: Needs =
                role === "controller" ? { inventory: true } : { leaves: [leafNames.node(node)], workers: [node] };
            return [node, bootFiles(deployment, "node", node, role, needs)];
        });
        const pools = Object.keys(shape.pools).map((pool) => [
            pool,
            bootFiles(deployment, "pool", pool, "worker", { ...only(leafNames.sharedKubelet), pools: [pool] }),
        ]);
        this.nodes = Object.fromEntries(nodes);
        this.pools = Object.fromEntries(pools);

        // The rest is derived, and grows with the cluster. A program exports what it wants in state.
        const { server, serverAdmin, clusterDnsServiceIp, caCert, images } = this;
        this.registerOutputs({ server, serverAdmin, clusterDnsServiceIp, caCert, images });
    }
}
