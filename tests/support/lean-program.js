// Preloaded into a stack's program, where it saves most of the time that Pulumi's SDK takes to load.
require("../../dist/provider/lean-sdk").deferClosureSupport();
