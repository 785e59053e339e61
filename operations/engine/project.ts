import fs from "node:fs";
import path from "node:path";
import { explainDiskError } from "../../storage/disk";
import { folderUrl } from "../state/backend-url";
import { projectName, stackName } from "../state/layout";
import type { State } from "../state/open";

/** The folder of our own provider plugin, from the bundle in dist/cli. */
const pluginFolder = path.resolve(__dirname, "../../provider/bin");

/** The project is made anew for each command, so the state never holds a path into this package. */
export function writeProject(workDir: string, salt?: string): void {
    const write = (file: string, data: object) => fs.writeFileSync(path.join(workDir, file), JSON.stringify(data));
    const plugins = { providers: [{ name: "cluster-bootstrap", path: pluginFolder }] };
    try {
        write("Pulumi.yaml", { name: projectName, runtime: "nodejs", plugins });
        if (salt !== undefined) write(`Pulumi.${stackName}.yaml`, { encryptionsalt: salt });
    } catch (error) {
        throw explainDiskError(error, `the temporary folder ${path.dirname(workDir)}`);
    }
}

/** What leads Pulumi to the state, and opens it. */
export function stateVariables(state: State, passphrase: string) {
    return {
        PULUMI_BACKEND_URL: state.kind === "backend" ? state.url.full : folderUrl(state.dir),
        PULUMI_CONFIG_PASSPHRASE: passphrase,
    };
}
