// The baseline for `up`. Prints the seconds that the `up` call of an empty inline program takes. Starting Node, loading
// the SDK and making the stack are left out here, although the command's own time includes all three.
const { LocalWorkspace } = require("@pulumi/pulumi/automation");

async function main() {
    const stack = await LocalWorkspace.createStack({
        projectName: "empty",
        stackName: "empty",
        program: async () => ({}),
    });
    const started = performance.now();
    await stack.up();
    console.log((performance.now() - started) / 1000);
}

void main();
