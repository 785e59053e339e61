// A mark is a digest that changes when what it stands for does.
import { nodeDescriber, restartMarks } from "../node/describe";
import { leafNames } from "../pki/names";
import type { PartialKeys } from "../pki/plan";
import { type StandIn, standIns, withStandIns } from "../pki/stand-ins";
import { type Machine, machinesOf } from "../settings/machine";
import type { Settings } from "../settings/types";

/** In an asset folder's record, this is a stored format. */
export interface MachineMarks<Mark = string> {
    files: Mark;
    /** By program. */
    restarts: Record<string, Mark>;
}

/** A mark is undefined where it depends on a key that is yet to be made. */
export type Marker = (machine: Machine) => MachineMarks<string | undefined>;

/** A worker with nothing of its own, so that its files are what all workers share. No real one can have its name. */
export const anyWorker: Machine = {
    kind: "pool",
    name: "*",
    role: "worker",
    addresses: [],
    labels: {},
    roles: [],
    taints: [],
};

function markerWith(settings: Settings, keys: PartialKeys, standIn: StandIn): (machine: Machine) => MachineMarks {
    const secrets = withStandIns(settings, keys, standIn);
    // Without TLS bootstrap, the shared kubelet's leaf stands for the workers' own: what renews them all renews it too.
    const shared = secrets.leaves[leafNames.sharedKubelet];
    const leaves = { ...secrets.leaves, ...(shared && { [leafNames.node(anyWorker.name)]: shared }) };
    const describe = nodeDescriber(settings, { ...secrets, leaves });
    return (machine) => {
        const node = describe(machine);
        return { files: `${node.variables.DIGEST}`, restarts: restartMarks(node) };
    };
}

export function mapMarks<From, To>(
    { files, restarts }: MachineMarks<From>,
    change: (mark: From, program?: string) => To,
): MachineMarks<To> {
    const programs = Object.entries(restarts).map(([program, mark]) => [program, change(mark, program)]);
    return { files: change(files), restarts: Object.fromEntries(programs) };
}

/** Each machine is described once, or twice where `keys` are not `complete`. */
export function markerOf(settings: Settings, keys: PartialKeys, complete: boolean): Marker {
    const first = markerWith(settings, keys, standIns[0]);
    const second = complete ? undefined : markerWith(settings, keys, standIns[1]);
    function marksOf(machine: Machine): ReturnType<Marker> {
        const [marks, other] = [first(machine), second?.(machine)];
        if (!other) return marks;
        return mapMarks(marks, (mark, program) =>
            mark === (program === undefined ? other.files : other.restarts[program]) ? mark : undefined,
        );
    }
    const made = new Map<string, ReturnType<Marker>>();
    return (machine) => {
        const marks = made.get(folderOf(machine)) ?? marksOf(machine);
        made.set(folderOf(machine), marks);
        return marks;
    };
}

/** Where the asset folder has a machine's boot files. */
export const folderOf = ({ kind, name }: Machine) => `${kind}s/${name}`;

/** Every machine's marks, by its folder among the assets. */
export type ClusterMarks = Record<string, ReturnType<Marker>>;

export function clusterMarks(settings: Settings, marker: Marker): ClusterMarks {
    return Object.fromEntries(machinesOf(settings).map((machine) => [folderOf(machine), marker(machine)]));
}
