import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { refuse } from "../data";
import { inMiB, limits } from "../limits";
import { parseYaml, type YamlDocument } from "../yaml";

/** A report quotes a broken contract before the value that broke it, which is the one to correct. */
function placeIn(report: string): string | undefined {
    const quotes = report.split("┌─ ").slice(1);
    const isContract = (quote: string) => /[-^'] (expected type|required here)$/m.test(quote);
    return [...quotes.filter((quote) => !isContract(quote)), ...quotes]
        .map((quote) => /^([^<\n]+:\d+):\d+/.exec(quote)?.[1])
        .find(Boolean);
}

/** Has `nickel` evaluate a file. It finds the project's imports through NICKEL_IMPORT_PATH, as it does by hand. */
export async function exportNickel(file: string): Promise<YamlDocument> {
    const command = `nickel export --format json ${/^[\w./-]+$/.test(file) ? file : `'${file.replaceAll("'", `'\\''`)}'`}`;
    const options = {
        timeout: limits.programSeconds * 1000,
        killSignal: "SIGKILL",
        maxBuffer: limits.fileBytes,
    } as const;
    const { error, stdout, stderr } = await new Promise<{
        error: { code?: unknown; killed?: boolean } | null;
        stdout: string;
        stderr: string;
    }>((done) =>
        execFile("nickel", ["export", "--format", "json", resolve(file)], options, (error, stdout, stderr) =>
            done({ error, stdout, stderr }),
        ).stdin?.end(),
    );
    if (error?.code === "ENOENT") {
        refuse(
            file,
            `This is Nickel, and \`nickel\` is not on PATH. Run \`${command} > node.json\` where it is, and give node.json instead.`,
        );
    }
    if (error?.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER")
        refuse(file, `It exports more than ${inMiB(limits.fileBytes)}, the limit for a file.`);
    if (error?.killed)
        refuse(
            file,
            `nickel did not finish in ${limits.programSeconds} seconds. Run \`${command}\` yourself, and give the result.`,
        );
    if (error) {
        // The rest of nickel's report quotes the source.
        const cause = /^error: (.*)/m.exec(stderr)?.[1] ?? "it failed";
        refuse(
            placeIn(stderr) ?? file,
            `nickel cannot export ${file}: ${cause}. Run \`${command}\` to see its report.`,
        );
    }
    const [document] = parseYaml(stdout, file);
    // Lines of the export are not lines of the file.
    return { value: document?.value, doubts: [], slips: [], place: () => file };
}
