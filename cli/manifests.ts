import { publicManifests } from "../core/assets";
import { loadInputs, type InputOptions } from "./input";

export async function manifests(inputs: string[], options: InputOptions): Promise<void> {
    const { settings } = await loadInputs(inputs, options);
    const documents = Object.entries(publicManifests(settings)).map(
        ([file, text]) => `---\n# ${file}\n${text.replace(/^---\n/, "")}${text.endsWith("\n") ? "" : "\n"}`,
    );
    process.stdout.write(documents.join(""));
}
