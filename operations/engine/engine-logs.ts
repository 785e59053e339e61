// Since 3.249 Pulumi logs every update to its home, with every key, under the state's passphrase. Nothing turns that off.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { messageOf } from "../words";
import type { Reporter } from "../reporter";
import { projectName, stackName } from "../state/layout";

/** The organisation, the project, the stack and the time. A service adds the update's id. */
const ownLog = new RegExp(`^[^+]+\\+${projectName}\\+${stackName}-\\d{8}T\\d{6}(-.+)?\\.log$`);

/** Removes the logs of the command's stacks, so also one that a killed command has left. */
export function removeEngineLogs(reporter: Reporter): void {
    const folder = path.resolve(process.env.PULUMI_HOME || path.join(os.homedir(), ".pulumi"), "logs");
    try {
        const logs = fs.existsSync(folder) ? fs.readdirSync(folder).filter((file) => ownLog.test(file)) : [];
        for (const file of logs) fs.rmSync(path.join(folder, file), { force: true });
    } catch (error) {
        reporter.note(`Pulumi's logs in ${folder} hold the keys, encrypted, and were not removed: ${messageOf(error)}`);
    }
}
