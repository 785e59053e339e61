// This folder holds functions on plain data only: no disk, no network and no clock.
import type { Failure, Observed, Wanted } from "../types";
import { judgeAddons } from "./addons";
import { judgeApi } from "./api";
import { judgeBackups } from "./backups";
import { judgeControlPlane, readyPods } from "./control-plane";
import { judgeEtcd, unlistedMembers } from "./etcd";
import type { Thresholds } from "./expiry";
import { explainFailure } from "./failures";
import { judgeFiles } from "./files";
import { verdict, type Check } from "./levels";
import { judgeDns, judgeNodes } from "./nodes";

const nodeChecks = ["nodes", "dns", "files"];

export function judge(wanted: Wanted, observed: Observed, thresholds: Thresholds): Check[] {
    const { objects, apiServers } = observed;
    const explain = (failure: Failure) => explainFailure(failure, observed.user);
    const unknown = (names: string[], why: string) => names.map((name) => verdict(name, "unknown", why));
    const servers = [
        judgeApi(observed, objects ? readyPods(objects) : [], thresholds),
        judgeEtcd(wanted.etcd, observed, thresholds),
    ];
    if (!objects) return [...servers, ...unknown(["control-plane", ...nodeChecks, "addons"], "needs the API")];

    const { nodes } = objects;
    const controllers = wanted.controllers.map(({ name }) => name);
    const members = unlistedMembers(wanted.etcd, observed.etcd);
    return [
        ...servers,
        judgeControlPlane(wanted, objects, explain),
        ...("failure" in nodes
            ? unknown(nodeChecks, `nodes cannot be listed: ${explain(nodes.failure)}`)
            : [
                  judgeNodes([...wanted.nodes.keys()], nodes.value),
                  judgeDns(nodes.value),
                  judgeFiles(wanted, { nodes: nodes.value, apiServers, unlistedMembers: members, now: thresholds.now }),
                  ...judgeBackups(controllers, nodes.value, thresholds.now),
              ]),
        judgeAddons(objects.addons, explain),
    ];
}
