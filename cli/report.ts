import fs from "node:fs";
import path from "node:path";
import { explainDiskError } from "../storage/disk";
import { renderReport } from "../core/report";
import type { IssuedCertificates } from "../core/report/certificates";
import { loadInputs, type InputOptions } from "./input";
import { note } from "./terminal";

export interface ReportOptions extends InputOptions {
    assetDir?: string;
    output?: string;
}

/** Reads only certificates, never a key. */
function certificatesIn(assetDir: string, clusterName: string): IssuedCertificates {
    if (!fs.existsSync(path.join(assetDir, "auth", `${clusterName}-config`))) {
        throw new Error(
            `${assetDir} holds no assets of "${clusterName}". Give --asset-dir the folder that "up" wrote for it.`,
        );
    }
    return (name) => {
        const file = path.join(assetDir, "tls", `${name}.crt`);
        return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
    };
}

/** A mistyped name must not cost the user a description or a key. */
function refuseOtherFile(file: string): void {
    const size = fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (size > 0 && !/\.html?$/i.test(file)) {
        throw new Error(`${file} exists and is no HTML page. Give --output a name such as report.html.`);
    }
}

export async function report(inputs: string[], options: ReportOptions): Promise<void> {
    const { assetDir, output } = options;
    if (output !== undefined) refuseOtherFile(output);
    else if (process.stdout.isTTY)
        throw new Error("The report is an HTML page. Add --output report.html, or redirect it.");

    const { settings, warnings } = await loadInputs(inputs, options);
    const issued = assetDir === undefined ? undefined : certificatesIn(assetDir, settings.clusterName);
    const page = renderReport(settings, { now: new Date(), warnings, issued });
    if (output === undefined) return void process.stdout.write(page);
    try {
        fs.mkdirSync(path.dirname(output), { recursive: true });
        fs.writeFileSync(output, page);
    } catch (error) {
        throw explainDiskError(error, output);
    }
    note(`Wrote ${output}.`);
}
