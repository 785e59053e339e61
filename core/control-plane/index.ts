import { etcdMember } from "../etcd/member";
import { leafNames } from "../pki/names";
import type { Settings } from "../settings/types";
import type { Controller } from "../topology";
import { apiServer } from "./api-server";
import { admissionConfig, auditPolicy, authenticationConfig, configPaths, localKubeconfig } from "./configuration";
import { controllerManager, scheduler } from "./controllers";
import { withHostFiles } from "../static-pod/host-files";
import { type Program, staticPod, type StaticPod } from "../static-pod/pod";
import { patched } from "../patches";

/** A controller's programs, in the order in which they should start. Only one of `nodes` has the user's files. */
export function staticPrograms(settings: Settings, controller: Controller): Program[] {
    return [
        ...(settings.etcd.mode === "stacked" ? [etcdMember(settings, controller)] : []),
        apiServer(settings, controller),
        controllerManager(settings),
        scheduler(settings),
    ].map((program) => (controller.declared ? withHostFiles(settings, program) : program));
}

export function staticPods(settings: Settings, controller: Controller): StaticPod[] {
    return staticPrograms(settings, controller).map((program) => {
        const own = staticPod(settings, program);
        return { ...own, pod: patched(settings, own.pod) };
    });
}

/** The public files that those pods read, by their path on the node. */
export function controlPlaneFiles(settings: Settings, controller: Controller): Record<string, string> {
    const read = apiServer(settings, controller).files;
    const apiServerFiles = {
        [configPaths.admission]: admissionConfig(),
        [configPaths.auditPolicy]: auditPolicy(settings),
        [configPaths.authentication]: authenticationConfig(settings),
    };
    return {
        ...Object.fromEntries(Object.entries(apiServerFiles).filter(([path]) => read.includes(path))),
        [configPaths.controllerManager]: localKubeconfig(settings, leafNames.controllerManager),
        [configPaths.scheduler]: localKubeconfig(settings, leafNames.scheduler),
    };
}
