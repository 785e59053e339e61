import { type MachineName, maskedFiles } from "../core/report/machine-files";
import { type InputOptions, loadInputs } from "./input";

export async function files(inputs: string[], options: InputOptions & MachineName & { json?: boolean }): Promise<void> {
    if (!("node" in options || "pool" in options)) throw new Error("Name the machine with --node NAME or --pool NAME.");
    const { settings } = await loadInputs(inputs, options);
    const all = maskedFiles(settings, options);
    const sections = Object.entries(all).map(([path, content]) => `==> ${path} <==\n${content}`);
    process.stdout.write(options.json ? `${JSON.stringify(all, undefined, 2)}\n` : sections.join("\n"));
}
