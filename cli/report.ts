import fs from "node:fs";
import path from "node:path";
import { explainDiskError } from "../storage/disk";
import { InvalidInputError } from "../core/problems";
import { readText } from "../formats/text";
import { reportPage } from "../operations/report";
import { loadInputs, type InputOptions } from "./input";
import { note } from "./terminal";

export interface ReportOptions extends InputOptions {
    assetDir?: string;
    output?: string;
    plan?: string;
}

/** A mistyped name must not cost the user a description or a key. */
function refuseOtherFile(file: string): void {
    const size = fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (size > 0 && !/\.html?$/i.test(file)) {
        throw new Error(`${file} exists and is no HTML page. Give --output a name such as report.html.`);
    }
}

function readPlan(file: string): unknown {
    const text = readText(file);
    try {
        return JSON.parse(text);
    } catch {
        // The parser's own message quotes the text, which may be a key.
        throw new InvalidInputError([{ path: "--plan", message: "is not JSON. Save what plan --json prints." }]);
    }
}

export async function report(inputs: string[], options: ReportOptions): Promise<void> {
    const { assetDir, output } = options;
    if (output !== undefined) refuseOtherFile(output);
    else if (process.stdout.isTTY)
        throw new Error("The report is an HTML page. Add --output report.html, or redirect it.");

    const { settings, warnings } = await loadInputs(inputs, options);
    const plan = options.plan === undefined ? undefined : readPlan(options.plan);
    const page = reportPage(settings, warnings, { assetDir, plan });
    if (output === undefined) return void process.stdout.write(page);
    try {
        fs.mkdirSync(path.dirname(output), { recursive: true });
        fs.writeFileSync(output, page);
    } catch (error) {
        throw explainDiskError(error, output);
    }
    note(`Wrote ${output}.`);
}
