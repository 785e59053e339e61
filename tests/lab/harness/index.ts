export { busyboxImage } from "./images";
export { holdersOf, supplyKeepalived, virtualIp } from "./keepalived";
export { Lab, type LabOptions, merge, skipWithoutLab, withLab } from "./lab";
export { mirrorUpstream, mirrorVersions, serveMirror, servePackages, serveProxy } from "./mirror";
export { hubAddress, networks, outsideAddress } from "./network";
export type { LabNode, NodeOptions } from "./node";
export { type Outcome, succeeded, until } from "./process";
export { type LabRegistry, registryTools, serveRegistry } from "./registry";
export { checkWorkload, webPod } from "./workload";
