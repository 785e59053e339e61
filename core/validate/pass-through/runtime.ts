// `runtime.extraConfig`: what holds for both runtimes, and CRI-O's own rules.
import { nodePaths } from "../../layout";
import { kubeletConfiguration, runtimeSocket } from "../../kubelet/configuration";
import type { Findings } from "../../problems";
import type { Settings } from "../../settings/types";
import { parseExactToml, tomlErrorLine } from "../../toml";
import { checkContainerd } from "./containerd";
import { checkFields, FieldReport, mapOf, textOf, valueAt } from "./fields";
import { crioFields } from "./runtime-fields";

type Fields = Record<string, unknown>;

function checkCrio({ runtime, cni }: Settings, fields: Fields, report: FieldReport): void {
    checkFields(fields, crioFields, { name: "CRI-O", version: "", ifUnknown: "ignores it", format: "toml" }, report);
    const { cgroup_manager: manager, default_runtime: chosen, runtimes } = mapOf(valueAt(fields, "crio.runtime"));
    report.choose("crio.runtime.cgroup_manager", manager, "systemd cgroupfs");
    if (manager && manager !== runtime.cgroupDriver) {
        report.warn("crio.runtime.cgroup_manager", "disagrees with the kubelet. Set runtime.cgroupDriver instead.");
    }
    const handlers: unknown[] = [
        "crun",
        "runc",
        ...runtime.enabled,
        ...Object.keys({ ...runtime.handlers, ...mapOf(runtimes) }),
    ];
    if (chosen && !handlers.includes(chosen)) {
        report.warn("crio.runtime.default_runtime", "is none of the runtimes, so CRI-O may not start. Add its table.");
    }
    const folder = valueAt(fields, "crio.network.network_dir");
    if (cni !== "none" && typeof folder === "string" && folder.replace(/\/$/, "") !== nodePaths.cniConfig) {
        report.warn(
            "crio.network.network_dir",
            `is not ${nodePaths.cniConfig}, where ${cni} puts its files. Remove it.`,
        );
    }
}

const socketPath = (endpoint: unknown) => textOf(endpoint).replace(/^(unix:\/\/)?(\/var(?=\/run\/))?/, "");

/** The kubelet has to dial where the runtime listens, whichever of the two was moved. */
function checkSocket(settings: Settings, fields: Fields, findings: Findings): void {
    const field = settings.runtime.cri === "crio" ? "crio.api.listen" : "grpc.address";
    const usual = socketPath(runtimeSocket(settings));
    const listens = socketPath(valueAt(fields, field) || usual);
    const dials = socketPath(kubeletConfiguration(settings).containerRuntimeEndpoint || usual);
    if (listens === dials) return;
    if (dials === usual) {
        const message = `${field} moves the socket away from the kubelet, which dials ${usual}. Remove it.`;
        findings.errors.push({ path: "runtime.extraConfig", message });
    } else {
        const message = `containerRuntimeEndpoint is not where ${settings.runtime.cri} listens. Remove it, or set runtime.cri.`;
        findings.warnings.push({ path: "kubelet.extraConfig", message });
    }
}

export function checkRuntimeConfig(settings: Settings, findings: Findings): void {
    const path = "runtime.extraConfig";
    const { cri, extraConfig } = settings.runtime;
    let fields: Fields;
    try {
        fields = parseExactToml(extraConfig ?? "");
    } catch (error) {
        return void findings.errors.push({
            path,
            message: `Line ${tomlErrorLine(error)} is not valid TOML. Correct it.`,
        });
    }
    checkSocket(settings, fields, findings);
    if (extraConfig === undefined) return;
    const report = new FieldReport(path, findings);
    (cri === "crio" ? checkCrio : checkContainerd)(settings, fields, report);
    const field = cri === "crio" ? "crio.runtime.log_level" : "debug.level";
    const level = valueAt(fields, field);
    if (typeof level === "string")
        report.choose(field, level.toLowerCase(), "trace debug info warn warning error fatal panic");
}
