import { renderKubeconfig } from "../kubeconfig";
import { leafPaths, nodePaths, pkiPath } from "../layout";
import { toYaml } from "../manifest";
import { pkiFileNames } from "../pki/names";
import type { OidcSettings, Settings } from "../settings/types";
import { httpsUrl } from "../topology";
import { authenticationConfigIsStable } from "../releases/versions";
import { parseFlags } from "../static-pod/flags";
import { discoveryPaths } from "./discovery";

export const configPaths = {
    admission: `${nodePaths.config}/admission-config.yaml`,
    auditPolicy: `${nodePaths.config}/audit-policy.yaml`,
    authentication: `${nodePaths.config}/authentication-config.yaml`,
    controllerManager: `${nodePaths.config}/controller-manager.conf`,
    scheduler: `${nodePaths.config}/scheduler.conf`,
} as const;

const healthPaths = ["/healthz", "/livez", "/readyz"];

function jwtAuthenticator(oidc: OidcSettings) {
    const { issuerUrl, clientId, caCert, usernameClaim, usernamePrefix, groupsClaim, groupsPrefix } = oidc;
    return {
        issuer: { url: issuerUrl, audiences: [clientId], ...(caCert && { certificateAuthority: caCert }) },
        claimMappings: {
            username: { claim: usernameClaim, prefix: usernamePrefix },
            ...(groupsClaim && { groups: { claim: groupsClaim, prefix: groupsPrefix } }),
        },
    };
}

export function authenticationConfig(settings: Settings, alsoAnonymous: string[] = []): string {
    const { oidc, publicDiscovery } = settings.apiServer;
    const open = [...healthPaths, ...(publicDiscovery ? Object.values(discoveryPaths) : []), ...alsoAnonymous];
    // The API server refuses this section beside the flag.
    const byFlag = parseFlags(settings.kubeApiserverExtraFlags).has("anonymous-auth");
    return toYaml({
        apiVersion: `apiserver.config.k8s.io/${authenticationConfigIsStable(settings.kubernetesVersion) ? "v1" : "v1beta1"}`,
        kind: "AuthenticationConfiguration",
        ...(!byFlag && {
            anonymous: { enabled: true, conditions: open.map((path) => ({ path })) },
        }),
        jwt: oidc ? [jwtAuthenticator(oidc)] : [],
    });
}

/** Who did what to which object, and never a body, since any object may hold a secret. */
export function auditPolicy(settings: Settings): string {
    const renewers = ["system:kube-controller-manager", "system:kube-scheduler", "system:apiserver"];
    const leases = { verbs: ["get", "update"], resources: [{ group: "coordination.k8s.io", resources: ["leases"] }] };
    return (
        settings.apiServer.auditPolicy ??
        toYaml({
            apiVersion: "audit.k8s.io/v1",
            kind: "Policy",
            omitStages: ["RequestReceived"],
            rules: [
                // Probes, heartbeats and events would otherwise push everything else out of the rotated log.
                { level: "None", nonResourceURLs: [...healthPaths.map((path) => `${path}*`), "/version"] },
                { level: "None", users: renewers, ...leases },
                { level: "None", userGroups: ["system:nodes"], ...leases },
                {
                    level: "None",
                    verbs: ["create", "update", "patch"],
                    resources: ["", "events.k8s.io"].map((group) => ({ group, resources: ["events"] })),
                },
                { level: "Metadata" },
            ],
        })
    );
}

/** Keeps one namespace's flood of events from filling etcd, at a rate that ordinary workloads never reach. */
export function admissionConfig(): string {
    return toYaml({
        apiVersion: "apiserver.config.k8s.io/v1",
        kind: "AdmissionConfiguration",
        plugins: [
            {
                name: "EventRateLimit",
                configuration: {
                    apiVersion: "eventratelimit.admission.k8s.io/v1alpha1",
                    kind: "Configuration",
                    limits: [{ type: "Namespace", qps: 500, burst: 5000 }],
                },
            },
        ],
    });
}

/** For a program beside the API server. It never dials another, which during an upgrade may be older than itself. */
export function localKubeconfig(settings: Settings, leaf: string): string {
    const { cert, key } = leafPaths(settings, leaf);
    return renderKubeconfig({
        name: leaf,
        server: httpsUrl("127.0.0.1", settings.apiServer.bindPort),
        ca: { path: pkiPath(settings, pkiFileNames.clusterBundle) },
        user: { cert: { path: cert }, key: { path: key } },
    });
}
