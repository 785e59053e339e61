export { maskSettings } from "./mask";
export type { ClusterDescription, Settings } from "./types";
