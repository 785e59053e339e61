// Leads from an error to its section of the manual. The page quotes the errors, so it is the only list of them.
import fs from "node:fs";
import path from "node:path";
import { near } from "./paths";

/** A file of the installed package, as seen from the command's bundle. */
export function packageFile(name: string): string {
    return near(path.resolve(__dirname, "../..", name));
}

export interface Symptom {
    heading: string;
    /** Each line of the block under the heading, in the pieces between its ellipses. */
    quotes: string[][];
}

export function symptomsIn(page: string): Symptom[] {
    return [...page.replaceAll("\r", "").matchAll(/^### (.*)\n\n```text\n([^]*?)\n```/gm)].map(
        ([, heading = "", block = ""]) => ({
            heading,
            quotes: block.split("\n").map((line) => line.split("…").flatMap((piece) => piece.trim() || [])),
        }),
    );
}

/** The headings that quote a line of the message. */
export function headingsFor(message: string, symptoms: Symptom[]): string[] {
    const lines = message.split("\n");
    const isQuoted = (pieces: string[]) => lines.some((line) => pieces.every((piece) => line.includes(piece)));
    return symptoms.filter(({ quotes }) => quotes.some(isQuoted)).map(({ heading }) => heading);
}

export function pointerFor(message: string): string | undefined {
    const file = packageFile("docs/troubleshooting.md");
    // Tools that slim an image down delete Markdown.
    if (!fs.existsSync(file)) return undefined;
    const headings = headingsFor(message, symptomsIn(fs.readFileSync(file, "utf8")));
    return headings.length > 0 ? `See ${headings.map((it) => `"${it}"`).join(" and ")} in ${file}` : undefined;
}
