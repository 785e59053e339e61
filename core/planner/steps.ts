export * from "../changes/steps";
