// Writes the files that are derived from the arguments' declarations and schema. A test fails while one is out of date.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { changesPage } from "./generate/changes";
import { root } from "./generate/declarations";
import { clusterSchema } from "./generate/json-schema";
import { pulumiSchema } from "./generate/pulumi-schema";
import { referencePage } from "./generate/reference";

writeFileSync(join(root, "cluster.schema.json"), clusterSchema());
writeFileSync(join(root, "docs/arguments.md"), referencePage());
writeFileSync(join(root, "docs/changes.md"), changesPage());
writeFileSync(join(root, "provider/schema.json"), pulumiSchema());
