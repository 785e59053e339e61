// Paths on the nodes: against each other, the system's folders, and the programs that are given them.
import { isWithin, systemFolders } from "../../static-pod/mounts";
import { nodePaths } from "../../layout";
import { downloads } from "../../node/downloads";
import { resolverLink, stubResolver } from "../../kubelet/configuration";
import type { Settings } from "../../settings/types";
import { refuseRepeats, type Rule } from "./rule";

type Place = [path: string, place: string];

/** Our folders are made private, mounted into pods and cleared of stale files, so nothing else may live in them. */
function ownFolders({ paths, etcd }: Settings): Place[] {
    const folders: Place[] = [
        ["paths.certificates", paths.certificates],
        ["paths.work", paths.work],
    ];
    return etcd.backup ? [...folders, ["etcd.backup.directory", etcd.backup.directory]] : folders;
}

function places(settings: Settings): Place[] {
    const { paths, host } = settings;
    const all: Place[] = [...ownFolders(settings), ["paths.binaries", paths.binaries], ["paths.log", paths.log]];
    return host.metricsDirectory === undefined ? all : [...all, ["host.metricsDirectory", host.metricsDirectory]];
}

const sharedFolders = [
    ...systemFolders,
    ..."/var /var/lib /var/log /run /tmp /opt /home /root".split(" "),
    nodePaths.config,
];
/** These belong to others too, but nothing breaks at once. */
const otherFolders =
    "/boot /lib /mnt /sbin /srv /usr/bin /usr/lib /usr/sbin /usr/share /etc/ssl /etc/pki /var/tmp".split(" ");
const otherTrees = [
    ...[nodePaths.cniConfig, `${nodePaths.kubeletState}/pods`, "/var/lib/containerd", "/var/lib/containers"],
    ...["/etc/systemd", "/var/log/pods", "/var/log/containers"],
];
const fleetingTrees = ["/tmp", "/var/tmp", "/run", "/var/run", "/dev"];

/** What the node's scripts remove or overwrite in `paths.work`. */
const removedInWork =
    `backup download releases current previous latest fallback .link pending turn cordoned mark records
    rolled-out applied optional-files etcd-initial etcd-restore.yaml before-upgrade.new before-upgrade.tar backup.lock
    backups.lock backup.sh reconciler.sh boot.sh boot.env etcd.yaml prepared`.split(/\s+/);

const usedInWork = [
    "addons",
    "cache",
    "stamps",
    "renewal",
    "record",
    "lock",
    "host",
    "originals",
    "returned",
    "added-packages",
];

const system: Rule = (settings, review) => {
    const { log } = settings.paths;
    for (const [path, folder] of ownFolders(settings)) {
        const fleeting = fleetingTrees.find((tree) => isWithin(folder, tree));
        if (sharedFolders.includes(folder)) review.error(path, `needs a folder of its own: name one below ${folder}`);
        else if (fleeting)
            review.warn(path, `is inside ${fleeting}, which the system empties: move it to a lasting folder`);
        else if (
            otherFolders.includes(folder) ||
            [nodePaths.kubeletState, `${nodePaths.kubeletState}/pki`].includes(folder)
        ) {
            review.warn(path, `is shared with other programs: name a folder of its own below ${folder}`);
        }
    }
    if (fleetingTrees.some((tree) => isWithin(settings.paths.binaries, tree))) {
        review.warn(
            "paths.binaries",
            "is in a folder that the system empties, so the node may not survive a reboot: move it",
        );
    }
    for (const [path, place] of places(settings)) {
        const owner = (trees: string[]) => trees.find((tree) => isWithin(place, tree));
        const taken = owner([nodePaths.staticPods, nodePaths.etcdData, `${nodePaths.etcdData}-restore`]);
        const kernel = path === "paths.log" ? undefined : owner(["/proc", "/sys"].filter((tree) => tree !== place));
        const other = owner(otherTrees);
        if (taken) review.error(path, `is inside ${taken}, which belongs to Kubernetes: move it out`);
        else if (kernel) review.error(path, `is inside ${kernel}, where no file can be made: move it out`);
        else if (other) review.warn(path, `is inside ${other}, which another program reads or clears: move it out`);
        const file = owner([nodePaths.kubeletConfig, nodePaths.kubeletKubeconfig, `${nodePaths.config}/admin.conf`]);
        if (file) review.error(path, `is taken by our file ${file}: choose another`);
    }
    const holdsOurs = places(settings).some(([, place]) => place !== log && isWithin(place, log));
    if (!holdsOurs && [...sharedFolders, ...otherFolders, "/var/log/kubernetes"].includes(log)) {
        review.error("paths.log", `is a folder: name a file, such as ${log}/cluster-bootstrap.log`);
    }
};

const nesting: Rule = (settings, review, given) => {
    const { work, log, certificates } = settings.paths;
    // The defaults come first, so that a clash is reported on the path that the user set.
    const isGiven = (path: string) =>
        path.startsWith("paths.")
            ? Object.hasOwn(given.paths ?? {}, path.slice(6))
            : path.startsWith("host.") || !!given.etcd?.backup?.directory;
    const all = places(settings).sort(([a], [b]) => Number(isGiven(a)) - Number(isGiven(b)));
    refuseRepeats(review, all, "each needs a place of its own");
    for (const [path, place] of all) {
        if (place !== log && isWithin(place, log)) {
            review.error("paths.log", `names the log's file, but ${path} is inside it: name a file`);
        }
        const scratch = removedInWork.map((name) => `${work}/${name}`).find((folder) => isWithin(place, folder));
        if (scratch && review.knows("paths.work")) {
            review.error(path, `is inside ${scratch}, which the node's script removes or replaces: move it out`);
        } else if (
            path === "paths.work" &&
            settings.etcd.backup &&
            place !== certificates &&
            isWithin(place, certificates)
        ) {
            review.error(path, "is inside paths.certificates, which a backup copies into it: move it out");
        } else if (place !== certificates && isWithin(place, certificates) && review.knows("paths.certificates")) {
            review.warn(path, "is inside paths.certificates, which pods mount and every backup holds: move it out");
        } else if (usedInWork.some((name) => isWithin(place, `${work}/${name}`))) {
            review.warn(path, "is a place in paths.work that the node's script uses: move it out");
        }
    }
};

const separators: Rule = (settings, review) => {
    const { paths, trustedCertsDir } = settings;
    const refuse = (path: string, place: string, character: string, reader: string) => {
        if (place.includes(character))
            review.error(path, `has a "${character}", at which ${reader} splits it: leave that out`);
    };
    refuse("paths.work", paths.work, ",", "kubectl");
    refuse("paths.certificates", paths.certificates, ":", "curl");
    if (downloads(settings, "controller").length > 0) refuse("paths.binaries", paths.binaries, ":", "PATH");
    if (paths.work.includes('"'))
        review.warn("paths.work", "has a double quote, which kubectl refuses in a path: leave it out");
    if (trustedCertsDir.includes(":")) {
        review.warn("trustedCertsDir", 'has a ":", at which Go splits it, so its CAs are not read: name one folder');
    }
};

const givenFiles: Rule = ({ trustedCertsDir, host: { resolvConf } }, review) => {
    if (/\.(crt|pem)$/.test(trustedCertsDir)) {
        review.warn(
            "trustedCertsDir",
            "looks like a file, with which the API server's pod cannot start: name its folder",
        );
    }
    if (resolvConf?.endsWith(stubResolver)) {
        review.warn("host.resolvConf", "names a loopback resolver, at which CoreDNS would ask itself: leave it out");
    } else if (resolvConf === resolverLink) {
        review.warn("host.resolvConf", "is a link that the node's script makes only while this is unset: leave it out");
    }
};

export const pathRules = [system, nesting, separators, givenFiles];
