// package.json's `main`. Programs reach the library through `exports`, but Pulumi starts a source-based package by
// requiring its folder. Had that exported the components, Pulumi would serve them alone, without the builtin issuer.
/* eslint-disable @typescript-eslint/no-require-imports */
const startedAsPlugin = /[\\/]cmd[\\/]run-plugin\b/.test(process.argv[1] ?? "");

if (startedAsPlugin) (require("./server") as typeof import("./server")).serve(process.argv.slice(2));
// eslint-disable-next-line local/layers -- Whoever requires the folder, and is not Pulumi, gets the library.
else module.exports = require("../index");
