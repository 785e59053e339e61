import path from "node:path";
import which from "which";

/** Settings that would make the engine store the stack in a form or place that we do not read. */
const foreign = /^PULUMI_(DIY_BACKEND_|SELF_MANAGED_STATE_|CONFIG_PASSPHRASE|SKIP_CHECKPOINTS|OPTION_|STACK$)/;

/** The API runs the first `pulumi` on PATH, and our plugin the first `node`. */
function searchPath(pulumi: string): string {
    const folders = [path.dirname(process.execPath), path.dirname(pulumi)];
    if (which.sync("pulumi", { path: folders[0], nothrow: true })) folders.reverse();
    return [...folders, process.env.PATH].join(path.delimiter);
}

function setVariables(variables: NodeJS.ProcessEnv): void {
    for (const [name, value] of Object.entries(variables)) {
        if (value === undefined) delete process.env[name];
        else process.env[name] = value;
    }
}

/** The API prints a line of the event log that it reads torn, as when the engine is killed. The line may hold a key. */
function hideTornEvents(): () => void {
    const { warn } = console;
    console.warn = (...args: unknown[]) => {
        if (!String(args[0]).includes("Failed to parse engine event")) warn(...args);
    };
    return () => (console.warn = warn);
}

/**
 * Sets what the Automation API takes only from this process, so a process runs one engine at a time.
 *
 * The API puts an imported state, and up to Pulumi 3.205 the engine's events, into the temporary folder. Both hold keys
 * in the clear. The engine makes its own files with the default mode.
 */
export async function withSurroundings<T>(pulumi: string, privateFolder: string, work: () => Promise<T>): Promise<T> {
    const unset = Object.keys(process.env).filter((name) => foreign.test(name));
    const variables = {
        ...Object.fromEntries(unset.map((name) => [name, undefined])),
        [process.platform === "win32" ? "TEMP" : "TMPDIR"]: privateFolder,
        PATH: searchPath(pulumi),
        PULUMI_SKIP_UPDATE_CHECK: "true",
    };
    const before = Object.fromEntries(Object.keys(variables).map((name) => [name, process.env[name]]));
    const umask = process.umask(0o077);
    const showWarnings = hideTornEvents();
    setVariables(variables);
    try {
        return await work();
    } finally {
        setVariables(before);
        showWarnings();
        process.umask(umask);
    }
}
