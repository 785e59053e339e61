export { type BootFiles, ClusterBootstrap, type EtcdAccess } from "./components/cluster-bootstrap";
export * from "./core/arguments";
export { InvalidInputError, type Problem } from "./core/problems";
export type { ClusterDescription } from "./core/settings/types";
export type { CertificateInfo } from "./core/pki/report";
export { loadExistingPki, readAirship, readInputs, readTaskserv, readTerraform, writeAirship } from "./formats";
export type { LoadedPki, LoadPkiOptions, Reading, ReadOptions, TracedReading } from "./formats";
