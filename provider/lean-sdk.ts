import Module from "node:module";

/** The SDK's serialiser of closures, for dynamic providers. It pulls in the TypeScript compiler and most of npm. */
const deferred = {
    "@pulumi/pulumi/runtime/closure/serializeClosure": ["serializeFunction", "serializeFunctionAsync"],
    "@pulumi/pulumi/runtime/closure/codePaths": ["computeCodePaths"],
};

/**
 * Makes Pulumi's SDK load in a quarter of the time, by leaving those modules until one of their functions is called.
 * Call it before the SDK loads, and only in a process of our own. An SDK that is laid out otherwise loads in full.
 */
export function deferClosureSupport(): void {
    for (const [name, functions] of Object.entries(deferred)) {
        let file: string;
        try {
            file = require.resolve(name);
        } catch {
            continue;
        }
        if (require.cache[file]) continue;
        const standIn = Object.assign(new Module(file), { filename: file, loaded: true });
        for (const key of functions) {
            standIn.exports[key] = (...args: unknown[]) => {
                if (require.cache[file] === standIn) delete require.cache[file];
                /* eslint-disable-next-line @typescript-eslint/no-require-imports */
                return require(file)[key](...args);
            };
        }
        require.cache[file] = standIn;
    }
}
