import { socketFolder } from "../../control-plane/kms";
import { parseFlags } from "../../static-pod/flags";
import { systemFolders } from "../../static-pod/mounts";
import type { Rule } from "./rule";

/** They hold the runtime's socket, the kubelet's keys or other users' files. */
const sharedFolders = [...systemFolders, "/run", "/tmp", "/var", "/var/lib", "/var/run", "/var/tmp"];

const sockets: Rule = ({ apiServer: { kms, kmsMigration } }, review) => {
    for (const [path, plugin] of [
        ["apiServer.kms", kms],
        ["apiServer.kmsMigration.from", kmsMigration?.from],
    ] as const) {
        const folder = plugin && socketFolder(plugin);
        if (folder === undefined || !sharedFolders.includes(folder)) continue;
        review.error(
            `${path}.endpoint`,
            `is directly in ${folder}, all of which the API server would have to mount: give the socket a folder of its own, as in "unix:///run/kms/socket"`,
        );
    }
};

const migration: Rule = ({ apiServer: { kms, kmsMigration }, kubeApiserverExtraFlags }, review) => {
    if ((kms ?? kmsMigration) && parseFlags(kubeApiserverExtraFlags).has("encryption-provider-config")) {
        review.error(
            kms ? "apiServer.kms" : "apiServer.kmsMigration",
            "goes into our encryption configuration, which --encryption-provider-config replaces: remove one of them",
        );
    }
    if (!kmsMigration || !review.knows("apiServer.kms", "apiServer.kmsMigration")) return;
    if (!kms && !kmsMigration.from) {
        review.error(
            "apiServer.kmsMigration",
            "names no plugin: set apiServer.kms to move to one, or `from` to move away from one",
        );
    } else if (kms?.name === kmsMigration.from?.name) {
        review.error(
            "apiServer.kms.name",
            "is also that of the plugin that the Secrets come from, and the API server tells them apart by name alone: give another endpoint another name too",
        );
    }
};

export const kmsRules = [sockets, migration];
