export { maskSettings } from "./secrets";
export type { ClusterDescription, Settings } from "./types";
