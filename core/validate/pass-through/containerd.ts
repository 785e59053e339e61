// `runtime.extraConfig` as containerd reads it, once it is merged over ours.
import { when } from "../../data";
import { nodePaths } from "../../layout";
import { mirrorFolder } from "../../node/registries";
import { containerdConfiguration, criPlugin } from "../../node/runtime";
import { printableKey } from "../../settings/mask";
import type { Settings } from "../../settings/types";
import { containerdSplitsCri } from "../../releases/versions";
import { below, checkFields, type FieldReport, listOf, mapOf, textOf, valueAt } from "./fields";
import { parseDuration } from "./go-values";
import { containerdFields, containerdPlugins } from "./runtime-fields";
import { absence, entriesOf, type Reader } from "./table";

type Fields = Record<string, unknown>;

const reader: Reader = { name: "containerd", version: "", ifUnknown: "ignores it", format: "toml" };
const prefix = "io.containerd.";
const pluginField = (name: string) => `plugins."${printableKey(name)}"`;
const cri = pluginField(criPlugin);

function checkPlugins(fields: Fields, report: FieldReport): void {
    const known = new Map([...entriesOf(containerdPlugins)].map(([name, entry]) => [prefix + name, entry]));
    const wholeName = `needs a plugin's whole name in quotes, such as "${criPlugin}".`;
    for (const [name, settings] of Object.entries(mapOf(fields.plugins))) {
        const table = known.get(name)?.holds;
        if (!name.includes(".")) report.error(below("plugins", name), wholeName);
        else if (typeof table === "object") checkFields(settings, table, reader, report, pluginField(name));
        else if (!report.hasEnoughWarnings) report.warn(pluginField(name), absence(known, name, reader) ?? "");
    }
    for (const field of ["disabled_plugins", "required_plugins"]) {
        if (listOf(fields[field]).some((name) => !textOf(name).includes("."))) report.error(field, wholeName);
    }
    if (
        listOf(fields.disabled_plugins).some((name) => /^io\.containerd\.(grpc\.v1\.cri$|cri\.v1\.)/.test(textOf(name)))
    ) {
        report.error("disabled_plugins", "names the CRI plugin, without which no pod runs. Remove it.");
    }
    const collector = `${prefix}gc.v1.scheduler`;
    if (typeof mapOf(mapOf(fields.plugins)[collector]).pause_threshold === "bigint") {
        report.warn(`${pluginField(collector)}.pause_threshold`, "stops containerd 1 without a decimal point. Add .0.");
    }
}

/** containerd 2 moves the CRI plugin's settings into two others, table by table, and merges none of them. */
function checkNewerNames({ install }: Settings, fields: Fields, report: FieldReport): void {
    const release = install.versions.containerd;
    const isNewer = install.runtime === "binaries" && (release === undefined || containerdSplitsCri(release));
    const shared = {
        "cri.v1.images": ["registry", "pinned_images.sandbox"],
        "cri.v1.runtime": ["containerd.runtimes"],
    };
    for (const [name, tables] of Object.entries(shared)) {
        const settings = mapOf(fields.plugins)[prefix + name];
        const field = pluginField(prefix + name);
        if (settings && !isNewer) report.warn(field, `is ignored by containerd 1. Write it under ${cri}.`);
        for (const table of tables.filter((it) => isNewer && valueAt(settings, it) !== undefined)) {
            report.warn(
                `${field}.${table}`,
                `is not merged with ours, so one of the two is lost. Write it under ${cri}.`,
            );
        }
    }
}

function checkRegistry({ runtime }: Settings, registry: Fields, report: FieldReport): void {
    const { config_path: folders, mirrors, configs } = registry;
    if (folders && Object.keys(mapOf(mirrors)).length > 0) {
        report.error(
            `${cri}.registry.mirrors`,
            "clashes with our config_path, and containerd would load no CRI plugin. Use runtime.registryMirrors.",
        );
    }
    if (folders && Object.values(mapOf(configs)).some((config) => mapOf(config).tls)) {
        report.warn(
            `${cri}.registry.configs`,
            `has a tls table, which stops containerd 1's CRI plugin and which 2 ignores. Give the CA in runtime.registries.`,
        );
    }
    const unread = [
        ...when(Object.keys(runtime.registryMirrors).length, "runtime.registryMirrors"),
        ...when(
            Object.values(runtime.registries).some(({ caCert }) => caCert),
            "the CAs of runtime.registries",
        ),
    ];
    if (unread.length > 0 && !textOf(folders).split(":").includes(mirrorFolder)) {
        report.warn(`${cri}.registry.config_path`, `leaves ${unread.join(" and ")} unread. Add ${mirrorFolder}.`);
    }
}

function checkHandlers({ runtime }: Settings, { runtimes, default_runtime_name: chosen }: Fields, report: FieldReport) {
    const handlers = mapOf(runtimes);
    if (typeof chosen === "string" && chosen !== "runc" && !Object.hasOwn(handlers, chosen)) {
        report.error(`${cri}.containerd.default_runtime_name`, "is none of the runtimes. Add its table.");
    }
    const systemd = runtime.cgroupDriver === "systemd";
    for (const [name, handler] of Object.entries(handlers)) {
        const field = below(`${cri}.containerd.runtimes`, name);
        const type = mapOf(handler).runtime_type;
        if (!type && name !== "runc")
            report.warn(field, 'has no runtime_type. Add one, such as "io.containerd.runc.v2".');
        if (type === "io.containerd.runc.v2" && (valueAt(handler, "options.SystemdCgroup") ?? false) !== systemd) {
            report.warn(`${field}.options.SystemdCgroup`, `disagrees with runtime.cgroupDriver. Set it to ${systemd}.`);
        }
    }
}

function checkCri(settings: Settings, plugin: Fields, report: FieldReport): void {
    checkRegistry(settings, mapOf(plugin.registry), report);
    checkHandlers(settings, mapOf(plugin.containerd), report);
    if (plugin.systemd_cgroup === true) {
        report.warn(
            `${cri}.systemd_cgroup`,
            "stops containerd 1's CRI plugin, and 2 ignores it. Use runtime.cgroupDriver.",
        );
    }
    for (const key of ["drain_exec_sync_io_timeout", "image_pull_progress_timeout", "stream_idle_timeout"]) {
        if (!plugin[key] || parseDuration(plugin[key]) !== undefined) continue;
        report.error(`${cri}.${key}`, 'must be a duration, such as "5m".');
    }
    for (const [key, folder] of Object.entries({ bin_dir: nodePaths.cniBinaries, conf_dir: nodePaths.cniConfig })) {
        if (settings.cni === "none" || (valueAt(plugin, `cni.${key}`) || folder) === folder) continue;
        report.warn(`${cri}.cni.${key}`, `is not ${folder}, where ${settings.cni} puts its files. Remove it.`);
    }
}

export function checkContainerd(settings: Settings, fields: Fields, report: FieldReport): void {
    if ((fields.version ?? 2n) !== 2n) {
        return report.error("version", "must be 2, since this is merged over ours. Write it in that version's names.");
    }
    checkFields(fields, containerdFields, reader, report);
    checkPlugins(fields, report);
    checkNewerNames(settings, fields, report);
    checkCri(settings, mapOf(mapOf(containerdConfiguration(settings).plugins)[criPlugin]), report);
}
