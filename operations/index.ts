// `cluster-bootstrap/operations`: what the command does to machines, for a program.
export type { Step } from "../core/planner/steps";
export type { Action, CheckAction, Plan, RemoveAction, ScriptAction } from "../core/planner/types";
export type { ChartAction, SnapshotAction, SpaceAction, Stage, Wave, WorkloadsAction } from "../core/planner/types";
export { InvalidInputError, type Problem } from "../core/problems";
export { applyCluster, planCluster, PlanError } from "./apply";
export { type ActionOutcome, ApplyError, type ApplyEvent, type ApplyOptions, type ApplyResult } from "./apply/types";
export type { FolderPlanOptions, PlanOptions } from "./apply/types";
export { type ArtifactsReport, type MissingArtifact, verifyArtifacts, type VerifyArtifactsOptions } from "./artifacts";
export { initCluster, type InitMachine, type InitOptions, type InitResult } from "./init";
export { type IssuedKubeconfig, issueKubeconfig, type IssueKubeconfigOptions } from "./kubeconfig";
export { type Reach, recoverCluster, type RecoverOptions, type RecoverPlan, type RecoverResult } from "./recover";
export { reportCluster, type ReportClusterOptions } from "./report";
export { resetMachines, type ResetOptions, type ResetPlan } from "./reset";
export { restoreCluster, type RestoreOptions, type RestoreResult } from "./restore";
export { collectSupport, type SupportOptions, type SupportResult } from "./support";
export { type VerifyCheck, verifyCluster, type VerifyOptions, type VerifyReport } from "./verify";
