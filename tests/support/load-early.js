// Preloaded into a stack's program. The SDK's runner attaches a debugger, under which the SDK's two largest
// dependencies take much longer to compile.
if (/cmd[\\/]run\b/.test(process.argv[1] ?? "")) {
    const fromSdk = require("node:module").createRequire(process.argv[1]);
    fromSdk("typescript");
    fromSdk("@npmcli/arborist");
}
