// What a folder describes and what a cluster showed, as plain data without a secret. `judge/` compares the two.
import type { Contact, Served } from "../../api/client";
import type { RotationState } from "../../core/pki/rotation";
import type { RecordFields } from "../../core/node/record";
import type { Root } from "../../core/pki/types";

export interface Validity {
    validFrom: string;
    validTo: string;
}

/** A node's or a pool's `install.sh`. */
export interface Script {
    /** Unset if the file is damaged. */
    digest?: string;
    record: RecordFields;
    /** When the first of its certificates expires, from which time on it refuses to run. */
    notAfter?: Date;
}

export interface WantedController {
    name: string;
    /** Those of its static pods that make the control plane. */
    programs: string[];
    /** Where its own API server listens, and a name that it has to prove. Unset if the folder knows no address. */
    api?: { server: string; servername: string };
    /** That of the folder's certificate for its API server. */
    certificate?: Validity;
}

export interface WantedMember {
    /** The controller, or the URL of an external member. */
    name: string;
    clientUrl: string;
    peerUrl?: string;
}

export interface Addon {
    /** Its folder under `manifests/`. */
    part: string;
    kind: "DaemonSet" | "Deployment" | "Service";
    namespace: string;
    name: string;
}

export interface Election {
    program: string;
    /** Unset if the program runs without an election. */
    lease?: { namespace: string; name: string };
}

export interface Wanted {
    controllers: WantedController[];
    /** The endpoints of an external etcd need not be all of its members. */
    etcd: { stacked: boolean; members: WantedMember[] };
    elections: Election[];
    addons: Addon[];
    nodes: Map<string, Script>;
    pools: Map<string, Script>;
    /** Unset if the folder has lost its record. */
    rotation?: Record<Root, RotationState>;
}

export interface Failure extends Pick<Contact, "status" | "error"> {
    /** The API server's own words. */
    reason?: string;
}

export type Seen<T> = { value: T } | { failure: Failure };

export interface ApiServer extends Contact {
    /** The controller, or the URL in the kubeconfig. */
    name: string;
    /** Whether the request carried a certificate or a token. */
    identified: boolean;
    failingChecks: string[];
    /** The UID of `kube-system`, which no two clusters share. */
    clusterId?: string;
}

export interface Member {
    id: string;
    /** Unset until it has started. */
    name?: string;
    urls: string[];
    learner: boolean;
}

/** What one member of etcd says of itself and of its cluster. */
export interface EtcdView extends Contact {
    name: string;
    servedToPeers?: Served;
    healthy: boolean;
    alarms: string[];
    /** Unset if it does not answer etcd's JSON API. */
    raft?: { clusterId: string; leader?: string; learner: boolean };
    /** A learner does not tell. */
    members?: Member[];
}

export interface Node {
    name: string;
    ready: boolean;
    /** Its kubelet has stopped reporting. */
    silent?: boolean;
    networkUnavailable?: boolean;
    pool?: string;
    /** The digest of the files that it runs, and of those that it is moving to. */
    files?: string;
    applying?: string;
    record?: RecordFields;
    dns?: string;
    /** A controller's `taken`, `due` and `outcome`. */
    backup?: RecordFields;
}

export interface Pod {
    name: string;
    node?: string;
    program?: string;
    ready: boolean;
}

export interface Lease {
    held: boolean;
    /** Since its last renewal, by the API server's clock. */
    ageSeconds: number;
    durationSeconds: number;
}

/** What the API holds. An object that does not exist has the value `undefined`. */
export interface Objects {
    nodes: Seen<Node[]>;
    pods: Seen<Pod[]>;
    leases: { program: string; seen: Seen<Lease | undefined> }[];
    addons: { addon: Addon; seen: Seen<{ ready: number; desired: number } | undefined> }[];
}

export interface Observed {
    /** The subject of the kubeconfig's certificate. */
    user?: { name?: string; groups: string[] };
    endpoint: ApiServer;
    apiServers: ApiServer[];
    etcd: EtcdView[];
    /** The HTTP status of the API server's own check of etcd. */
    etcdThroughApi?: number;
    /** Unset if the API cannot be asked. */
    objects?: Objects;
}
