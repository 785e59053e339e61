import { mergeConfig, when } from "../data";
import type { Settings } from "../settings/types";
import { parseExactToml, toExactToml, toToml } from "../toml";
import { type NodeFile, optional, privateFile, publicFile } from "./files";
import { proxyFile } from "./host";
import type { Part } from "./part";
import {
    containerdPasswords,
    containerdRegistryFiles,
    crioPasswords,
    crioRegistryFiles,
    mirrorFolder,
} from "./registries";
import { daemonUnit, unitCommand } from "./systemd";

export const criPlugin = "io.containerd.grpc.v1.cri";
const crioPolicy = "/etc/crio/policy.json";

/** Version 2 is the one format that containerd 1.6, 1.7 and 2 all read. */
export function containerdConfiguration({ runtime, containerImages }: Settings): Record<string, unknown> {
    const handler = (name: string) => ({
        runtime_type: "io.containerd.runc.v2",
        options: { BinaryName: name, SystemdCgroup: runtime.cgroupDriver === "systemd" },
    });
    const config = {
        version: 2n,
        plugins: {
            [criPlugin]: {
                sandbox_image: containerImages.pause,
                containerd: {
                    default_runtime_name: runtime.default,
                    runtimes: Object.fromEntries([
                        ...runtime.enabled.map((name) => [name, handler(name)]),
                        ...Object.entries(runtime.handlers).map(([name, { binary }]) => [name, handler(binary)]),
                    ]),
                },
                registry: { config_path: mirrorFolder, ...containerdPasswords(runtime) },
            },
        },
    };
    return mergeConfig(config, parseExactToml(runtime.extraConfig ?? ""));
}

function containerdFiles(settings: Settings): NodeFile[] {
    return [privateFile("/etc/containerd/config.toml", toExactToml(containerdConfiguration(settings)))];
}

function crioFiles({ runtime, containerImages, install }: Settings): NodeFile[] {
    // Without paths, CRI-O looks for each runtime and for conmon on its unit's PATH.
    const handler = (name: string) => ({
        ...(Object.hasOwn(runtime.handlers, name) && { runtime_path: runtime.handlers[name]?.binary }),
        runtime_root: `/run/${name}`,
        monitor_cgroup: runtime.cgroupDriver === "systemd" ? "system.slice" : "pod",
    });
    // CRI-O's packages bring a signature policy and a default registry. Of its archive only the programs are taken.
    const fromArchive = install.runtime === "binaries";
    // 1.32 checks its built-in crun handler even when that is unused, and that one does not fit cgroupfs.
    const handlers = new Set([
        ...runtime.enabled,
        ...Object.keys(runtime.handlers),
        ...when(runtime.cgroupDriver !== "systemd", "crun"),
    ]);
    const config = {
        crio: {
            image: {
                pause_image: containerImages.pause,
                ...(fromArchive && { signature_policy: crioPolicy }),
                ...crioPasswords(runtime),
            },
            runtime: {
                cgroup_manager: runtime.cgroupDriver,
                default_runtime: runtime.default,
                runtimes: Object.fromEntries([...handlers].map((name) => [name, handler(name)])),
            },
        },
    };
    const registry = Object.entries(runtime.registryMirrors).map(([location, urls]) => ({
        location,
        mirror: urls.map((text) => {
            const { host, pathname, protocol } = new URL(text);
            return { location: host + pathname.replace(/^\/v2\b|\/$/g, ""), insecure: protocol === "http:" };
        }),
    }));
    const registries = {
        ...(fromArchive && { "unqualified-search-registries": ["docker.io"] }),
        ...(registry.length > 0 && { registry }),
    };
    const policy = JSON.stringify({ default: [{ type: "insecureAcceptAnything" }] });
    return [
        privateFile("/etc/crio/crio.conf.d/50-kubernetes.conf", toToml(config)),
        ...when(
            runtime.extraConfig,
            optional(privateFile("/etc/crio/crio.conf.d/99-extra.conf", `${runtime.extraConfig}`)),
        ),
        ...when(fromArchive, publicFile(crioPolicy, policy)),
        ...when(
            Object.keys(registries).length,
            optional(publicFile("/etc/containers/registries.conf.d/50-kubernetes.conf", toToml(registries))),
        ),
    ];
}

export function runtimePart(settings: Settings): Part & { restartFor: string[] } {
    const { cri } = settings.runtime;
    const files = cri === "crio" ? crioFiles(settings) : containerdFiles(settings);
    const unit = daemonUnit(settings, cri, "network-online.target", {
        Type: "notify",
        EnvironmentFile: settings.proxy.url ? proxyFile : undefined,
        ExecStart: unitCommand(cri),
        Delegate: "yes",
        KillMode: "process",
        OOMScoreAdjust: -999,
        LimitNOFILE: 1048576,
        TasksMax: "infinity",
    });
    const readAtStart = files.map(({ path }) => path);
    const readAtEveryPull = (cri === "crio" ? crioRegistryFiles : containerdRegistryFiles)(settings);
    return {
        files: [...files, ...readAtEveryPull, unit],
        variables: { CRI: cri, RUNTIME_FILES: readAtStart, PULL_POLICY: settings.runtime.pullPolicy },
        modules: ["kubelet.sh"],
        restartFor: [unit.path, proxyFile, ...readAtStart],
    };
}
