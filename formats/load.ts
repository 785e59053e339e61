/* eslint-disable @typescript-eslint/no-require-imports -- `import()` would start the ES module loader too */

/** Each reader is loaded when an input needs it, so that a plain cluster.yaml pays for none. */
export const load = {
    airship: () => require("./airship") as typeof import("./airship"),
    airshipWriter: () => require("./airship/write") as typeof import("./airship/write"),
    patch: () => require("./airship/patch") as typeof import("./airship/patch"),
    terraform: () => require("./terraform") as typeof import("./terraform"),
    hcl: () => require("./terraform/hcl") as typeof import("./terraform/hcl"),
    taskserv: () => require("./taskserv") as typeof import("./taskserv"),
    nickel: () => require("./taskserv/nickel") as typeof import("./taskserv/nickel"),
    toml: () => require("./taskserv/toml") as typeof import("./taskserv/toml"),
    keys: () => require("./keys") as typeof import("./keys"),
    layouts: () => require("./keys/layouts") as typeof import("./keys/layouts"),
    encryption: () => require("./keys/encryption") as typeof import("./keys/encryption"),
};
