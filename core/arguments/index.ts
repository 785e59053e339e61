export * from "./cluster";
export * from "./control-plane";
export * from "./network";
export * from "./nodes";
export * from "./pki";
