// Preloaded into a stack's program and plugins, so that a test can see what an update does months from now.
const ahead = Number(process.env.CLOCK_AHEAD_HOURS ?? 0) * 3_600_000;
const now = Date.now;

if (ahead) {
    globalThis.Date = new Proxy(Date, {
        construct: (target, args) => new target(...(args.length > 0 ? args : [now() + ahead])),
        get: (target, key) => (key === "now" ? () => now() + ahead : target[key]),
    });
}
