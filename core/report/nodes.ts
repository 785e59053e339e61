import { ports } from "../layout";
import { taintText } from "../settings/machine";
import type { PoolSettings, Settings } from "../settings/types";
import { adminServerUrl, compareNames, controllersOf, serverUrl, splitFamilies } from "../topology";
import { chips, code, count, folded, html, table, type Content, type Html } from "./html";
import { overridesOf } from "../settings/overrides";

/** More workers than this are a table and not cards. */
const mostCards = 12;

type Listener = [program: string, port: number | undefined, loopback?: boolean];

function listeners(settings: Settings, controller: boolean): Html {
    const { apiServer, etcd } = settings;
    const stacked = etcd.mode === "stacked";
    const controlPlane: Listener[] = [
        ["API server", apiServer.bindPort],
        ["etcd", stacked ? etcd.clientPort : undefined],
        ["etcd peers", stacked ? ports.etcdPeer : undefined],
        ["etcd metrics", stacked ? ports.etcdMetrics : undefined, settings.etcdEndpoints.length === 0],
        ["controller manager", ports.controllerManager, true],
        ["scheduler", ports.scheduler, true],
        ["etcd balancer", etcd.localProxyPort, true],
    ];
    const all: Listener[] = [
        ...(controller ? controlPlane : []),
        ["kubelet", ports.kubelet],
        ["API balancer", apiServer.localProxyPort, true],
    ];
    const items = all.map(
        ([program, port, loopback]) =>
            port !== undefined && html`<li class="${loopback ? "loopback" : "open"}">${program} <b>${port}</b></li>`,
    );
    return html`<ul class="ports">
        ${items}
    </ul>`;
}

/** The keys that a machine sets for itself. Of their values only the runtimes' names are shown, which hold no secret. */
function ownKeys(machine: PoolSettings): string[] {
    const { cri, enabled = [], handlers = {} } = machine.runtime ?? {};
    const runtimes = [...(cri ? [cri] : []), ...enabled, ...Object.keys(handlers)].map((name) => `runtime ${name}`);
    const keys = Object.entries(overridesOf(machine) ?? {}).flatMap(([section, own]) =>
        Object.keys(own).map((key) => `own ${section}.${key}`),
    );
    return [...runtimes, ...keys.filter((key) => !/runtime\.(cri|enabled|handlers)$/.test(key))];
}

function marks(machine: PoolSettings): string[] {
    const { roles, labels, taints } = machine;
    return [
        ...roles.filter((role) => role !== "control-plane"),
        ...Object.entries(labels).map(([key, value]) => `${key}=${value}`),
        ...taints.map((taint) => taintText(taint).replace("node-role.kubernetes.io/", "")),
        ...ownKeys(machine),
    ];
}

function card(kind: string, name: string, addresses: Content, tags: string[]): Html {
    return html`<li class="card ${kind}">
        <strong>${name}</strong><span class="muted">${addresses}</span>
        <div>${chips(tags)}</div>
    </li>`;
}

const addressLines = (addresses: string[]) => addresses.map((address) => html`<div>${code(address)}</div>`);

function tier(heading: string, settings: Settings, controller: boolean, cards: Content, more?: Content): Html {
    return html`<div class="tier">
        <h3>${heading}</h3>
        ${listeners(settings, controller)}
        <ul class="cards">
            ${cards}
        </ul>
        ${more}
    </div>`;
}

function controllerTier(settings: Settings): Html {
    const all = controllersOf(settings);
    const cards = all.map(({ name, addresses, etcdHost }) => {
        const node = settings.nodes[name];
        const member =
            etcdHost === undefined ? [] : [settings.etcd.founders.includes(name) ? "etcd founder" : "etcd member"];
        return card("controller", name, addressLines(addresses), [
            ...member,
            ...(node ? marks(node) : ["no boot files"]),
        ]);
    });
    return tier(count(all.length, "controller"), settings, true, cards);
}

function workerTier(settings: Settings): Content {
    const workers = Object.entries(settings.nodes)
        .filter(([, { role }]) => role === "worker")
        .sort(([a], [b]) => compareNames(a, b));
    const pools = Object.entries(settings.pools);
    const cards = [
        ...workers
            .slice(0, mostCards)
            .map(([name, node]) => card("worker", name, addressLines(splitFamilies(node.address)), marks(node))),
        ...pools.map(([name, pool]) => card("pool", name, "a pool of any size", marks(pool))),
    ];
    const rows = workers.slice(mostCards).map(([name, node]) => [name, node.address, marks(node).join(", ")]);
    const more =
        rows.length > 0 &&
        folded(count(rows.length, "more worker"), table(["Name", "Address", "Roles, labels and taints"], rows));
    const heading = count(workers.length, "worker") + (pools.length > 0 ? ` and ${count(pools.length, "pool")}` : "");
    return tier(heading, settings, false, cards, more);
}

export function nodeSection(settings: Settings): Html {
    const { etcd } = settings;
    const endpoint = (label: string, urls: string[]) =>
        html`<div><span class="muted">${label}</span> ${urls.map((url) => html`${code(url)} `)}</div>`;
    return html`<div class="endpoints">
            ${endpoint("API for nodes", [serverUrl(settings)])}
            ${endpoint("API for people", [adminServerUrl(settings)])}
            ${etcd.mode === "external" && endpoint("External etcd", etcd.endpoints)}
        </div>
        ${controllerTier(settings)} ${workerTier(settings)}
        <p class="muted">Ports are TCP. A dashed one listens only on the machine's loopback address.</p>`;
}
