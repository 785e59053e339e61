import * as pulumi from "@pulumi/pulumi";
import { type ChartRelease, chartReleases } from "../../core/addons/charts";
import { type CheckedArguments, isUnder, unknownToAll } from "../../core/deployment/arguments";
import { refusal } from "../../core/problems";
import { localChartDigest, missingChart } from "../../storage/chart-digest";
import { outputOf } from "../outputs";
import { kubernetesSdk } from "./sdk";

/** The provider compares only inputs, so the content of a local chart has to be one. */
function descriptionOf({ name, origin, chart }: ChartRelease): string | undefined {
    if (origin !== "folder") return undefined;
    const digest = localChartDigest(chart);
    if (!digest) throw refusal([{ path: `charts.${name}.chart`, message: missingChart(chart) }]);
    return `Chart ${digest}`;
}

function releaseInputs(release: ChartRelease, args: CheckedArguments): pulumi.Inputs {
    const { name, namespace, origin, chart, version, repository, login, values, isNetwork } = release;
    const unknown = [...args.unknown, ...(args.unknownInCharts ?? [])];
    const lacks = (parent: string) => unknown.some((path) => isUnder(path, parent));
    const lacksValues = lacks(`charts.${name}.values`) || (isNetwork && unknownToAll(args).length > 0);
    const lacksSource = lacks(`charts.${name}.repository`) || lacks(`runtime.registries.${release.host}`);
    const source = {
        repo: repository,
        username: login.username && pulumi.secret(login.username),
        password: login.password && pulumi.secret(login.password),
    };
    return {
        ...{ name, namespace, chart, version },
        description: descriptionOf(release),
        repositoryOpts: origin === "folder" ? undefined : lacksSource ? outputOf(undefined) : source,
        values: pulumi.secret(lacksValues ? outputOf(undefined) : values),
        // Otherwise Helm keeps the last values once there are none.
        resetValues: true,
        createNamespace: true,
        // Taking a first install back uninstalls it, and with it the running network that it has adopted.
        atomic: !isNetwork,
        maxHistory: 10,
        timeout: args.settings.host.startupTimeoutSeconds,
    };
}

/** None depends on another: each may wait for pods that need the pod network or the cloud controller. */
export function createReleases(name: string, args: CheckedArguments, options: pulumi.CustomResourceOptions): void {
    for (const release of chartReleases(args.settings)) {
        if (release.login.caCert) {
            const message =
                `charts.${release.name}: Pulumi's Helm does not get the caCert of runtime.registries, since it takes only ` +
                `a path. If it does not trust ${release.host}, add that CA to this machine's own.`;
            void pulumi.log.warn(message, options.parent);
        }
        new (kubernetesSdk().helm.v3.Release)(`${name}-chart-${release.name}`, releaseInputs(release, args), {
            ...options,
            // In another namespace it needs the old one's objects gone.
            deleteBeforeReplace: true,
            retainOnDelete: release.isNetwork,
        });
    }
}
