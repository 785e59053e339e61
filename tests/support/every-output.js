// Reads a ClusterBootstrap as the most curious program would. Plain JavaScript, because stacks' programs load it.
const { createHash } = require("node:crypto");
const pulumi = require("@pulumi/pulumi");

/** Every Output below `value`, by a path such as `nodes.worker-1.cloudInit`. */
function everyOutput(value, path = "") {
    if (pulumi.Output.isInstance(value)) return { [path.slice(1)]: value };
    const fields = Object.entries(value).filter(([key]) => key !== "urn" && !key.startsWith("__"));
    return Object.assign({}, ...fields.map(([key, field]) => everyOutput(field, `${path}.${key}`)));
}

/** Gives an object that fills with a digest of each output. What a preview does not know stays `null`. */
function watchOutputs(cluster) {
    const seen = {};
    for (const [path, output] of Object.entries(everyOutput(cluster))) {
        seen[path] = null;
        output.apply((value) => {
            // A map's order means nothing.
            const sorted = value.constructor === Object ? Object.entries(value).sort() : value;
            seen[path] = createHash("sha256").update(JSON.stringify(sorted)).digest("hex");
        });
    }
    return seen;
}

module.exports = { everyOutput, watchOutputs };
