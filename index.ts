export * from "./core/arguments";
export { InvalidInputError, type Problem } from "./core/problems";
export type { ClusterDescription } from "./core/settings/types";
