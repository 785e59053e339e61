// The images that machines pull. They are read from what is rendered, so a patch or a new add-on needs nothing here.
import { staticPods } from "../control-plane";
import { isMap, when } from "../data";
import { readKubernetesMap } from "../kubernetes-yaml";
import { appliedManifests } from "../node/applied";
import { nodeDescriber } from "../node/describe";
import { restorePod } from "../node/restore-pod";
import { criPlugin } from "../node/runtime";
import { noRoots } from "../pki/plan";
import { standIns, withStandIns } from "../pki/stand-ins";
import { type Machine, machineSettings, machinesOf } from "../settings/machine";
import type { Settings } from "../settings/types";
import { parseExactToml } from "../toml";
import { controllersOf } from "../topology";

/** Machines of one role and with the same settings. */
export interface MachineImages {
    settings: Settings;
    role: Machine["role"];
    /** False for controllers that `nodes` does not have: the user installs their programs. */
    hasBootFiles: boolean;
    /** Those of their static pods, and those that their script pulls beforehand. */
    own: string[];
}

export interface ClusterImages {
    machines: MachineImages[];
    /** Those that a pod on any machine may run. */
    shared: string[];
    /** The images of `containerImages` that patches have put out of use. */
    replaced: string[];
}

/** Those of every pod's spec in a value, wherever it stands: custom resources hold templates too. */
export function imagesIn(value: unknown): string[] {
    if (Array.isArray(value)) return value.flatMap(imagesIn);
    if (!isMap(value)) return [];
    const items = (key: string) => (Array.isArray(value[key]) ? value[key].filter(isMap) : []);
    const named = [
        ...["initContainers", "containers", "ephemeralContainers"].flatMap(items).map(({ image }) => image),
        ...items("volumes").map(({ image }) => isMap(image) && image.reference),
    ];
    return [...named.filter((image) => typeof image === "string"), ...Object.values(value).flatMap(imagesIn)];
}

/** `runtime.extraConfig` can name another pause image. */
function ownPauseImages({ runtime }: Settings): string[] {
    const config = parseExactToml(runtime.extraConfig ?? "");
    const fields = [
        ["plugins", criPlugin, "sandbox_image"],
        ["plugins", "io.containerd.cri.v1.images", "pinned_images", "sandbox"],
        ["crio", "image", "pause_image"],
    ];
    return fields
        .map((keys) => keys.reduce<unknown>((value, key) => isMap(value) && value[key], config))
        .filter((image): image is string => typeof image === "string" && image !== "");
}

/** One machine stands for each kind. Controllers that `nodes` does not have pull by the cluster's settings. */
function machineImages(cluster: Settings): MachineImages[] {
    const secrets = withStandIns(cluster, { roots: noRoots(), leaves: {} }, standIns[0]);
    const describe = nodeDescriber(cluster, secrets);
    const found: MachineImages[] = [];
    for (const machine of machinesOf(cluster)) {
        const [settings, { role }] = [machineSettings(cluster, machine), machine];
        if (found.some((kind) => kind.settings === settings && kind.role === role)) continue;
        const { pods, variables } = describe(machine);
        const inPods = pods.flatMap(({ content }) => imagesIn(readKubernetesMap(content).map));
        const controller = controllersOf(settings).find(({ name, etcdHost }) => name === machine.name && etcdHost);
        const forRestore = controller ? imagesIn(restorePod(settings, controller)) : [];
        const own = [...`${variables.IMAGES}`.split(" "), ...ownPauseImages(settings), ...inPods, ...forRestore];
        found.push({ settings, role, hasBootFiles: true, own });
    }
    const undeclared = controllersOf(cluster).filter(({ declared }) => !declared);
    const own = undeclared.flatMap((controller) => imagesIn(staticPods(cluster, controller).map(({ pod }) => pod)));
    return [
        ...found,
        ...when<MachineImages>(undeclared.length, { settings: cluster, role: "controller", hasBootFiles: false, own }),
    ];
}

function rendered(settings: Settings): Omit<ClusterImages, "replaced"> {
    const shared = imagesIn(appliedManifests(settings, "").map(({ objects }) => objects));
    return { machines: machineImages(settings), shared };
}

const allOf = ({ machines, shared }: Omit<ClusterImages, "replaced">) => [
    ...machines.flatMap(({ own }) => own),
    ...shared,
];

/**
 * `containerImages` counts even where no manifest of ours names it: the pause image, which `verify` and the Jobs of
 * pools run too, and the images of a network plugin that Helm installs.
 */
export function clusterImages(settings: Settings): ClusterImages {
    const { machines, shared } = rendered(settings);
    const used = new Set(allOf({ machines, shared }));
    const unpatched = settings.patches.length > 0 ? allOf(rendered({ ...settings, patches: [] })) : [];
    const ours = Object.entries(settings.containerImages);
    const replaced = ours.map(([, image]) => image).filter((image) => unpatched.includes(image) && !used.has(image));
    const elsewhere = ours.filter(([, image]) => !used.has(image) && !replaced.includes(image));
    return { machines, shared: [...shared, ...elsewhere.map(([, image]) => image)], replaced };
}
