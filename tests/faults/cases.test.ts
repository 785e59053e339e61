// Runs every case of fixtures/cases.yaml, as its header describes.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { parse } from "yaml";
import { examineInputs } from "../../cli/input";
import { bootFileRenderer } from "../../core/boot";
import { throwawaySecrets } from "../../core/pki/issue";
import { Project, succeeded } from "../support/command";
import { linesOf, writeFiles } from "../support/inputs";
import { scriptIn } from "../support/rendered";
import { share } from "../support/repetitions";
import { skipWithout } from "../support/tools";

interface Case {
    given?: string;
    input?: string;
    after?: string[];
    expect: "refused" | "flagged" | "accepted";
    names?: string;
    file?: string;
    image?: string;
}

interface Outcome {
    refused: boolean;
    /** The errors of a refusal, or else the warnings. */
    messages: string[];
    workerFiles(): Promise<string>;
    images(): string;
}

const fixture = (name: string) => path.join(__dirname, "fixtures", name);
const base = fixture("base.yaml");
const groups: Record<string, Case[]> = parse(fs.readFileSync(fixture("cases.yaml"), "utf8"));

const patternOf = (text: string) => new RegExp(text.replace(/^\(\?i\)/, ""), text.startsWith("(?i)") ? "i" : "");
const joined = (...bootFiles: string[]) => bootFiles.map(scriptIn).join("\n");

/** What `check` does, in this process. */
async function checked(inputs: string[]): Promise<Outcome> {
    const { settings, errors, warnings } = await examineInputs(inputs, {});
    return {
        refused: errors.length > 0,
        messages: (errors.length > 0 ? errors : warnings).map((problem) =>
            linesOf([problem]).replaceAll(fixture(""), ""),
        ),
        async workerFiles() {
            const files = bootFileRenderer(settings, await throwawaySecrets(settings, new Date())).node("w-1");
            return joined(files.installScript, files.cloudInit);
        },
        images: () => Object.values(settings.containerImages).join("\n"),
    };
}

function up(project: Project, given: string) {
    writeFiles({ "base.yaml": fs.readFileSync(base), "given.yaml": given }, project.dir);
    return project.run(["up", "base.yaml", "given.yaml", "--yes"]);
}

const histories = new Map<string, Promise<Project>>();

/** A project of its own that has been through these updates. Cases that begin alike share the work. */
async function projectAfter(texts: string[]): Promise<Project> {
    if (texts.length === 0) return new Project();
    const key = JSON.stringify(texts);
    if (!histories.has(key)) {
        const before = projectAfter(texts.slice(0, -1));
        histories.set(
            key,
            before.then(async (project) => (succeeded(await up(project, texts.at(-1))), project)),
        );
    }
    return (await histories.get(key)).copy();
}

/** What the command's `up` does, with the real engine. */
async function updated(after: string[], given: string): Promise<Outcome> {
    const project = await projectAfter(after);
    const { status, stderr } = await up(project, given);
    assert.doesNotMatch(stderr, /^\s+at .*:\d+/m, "a crash is no refusal");
    const worker = (name: string) => project.read(`assets/nodes/w-1/${name}`);
    const error = stderr.search(/^error: /m);
    assert.equal(error >= 0, status !== 0, stderr);
    return {
        refused: status !== 0,
        messages: status === 0 ? (stderr.match(/^ *warning: .*/gm) ?? []) : [stderr.slice(error)],
        workerFiles: async () => joined(worker("install.sh"), worker("cloud-init.yaml")),
        images: () => Object.values(project.assets()).join("\n"),
    };
}

async function judge({ expect, names, file, image }: Case, outcome: Outcome) {
    // What the base alone is told says nothing about the case.
    const usual = (await checked([base])).messages.map((message) => message.replace(/ \(\S+:\d+\)$/, ""));
    const said = outcome.messages.filter((message) => !usual.some((text) => message.includes(text))).join("\n");
    if (expect !== "flagged") assert.equal(outcome.refused, expect === "refused", said);
    if (names !== undefined && patternOf(names).test(said)) return;

    const mended = expect === "accepted" || (!outcome.refused && (file ?? image) !== undefined);
    assert.ok(mended, `No message matches /${names}/:\n${said}`);
    if (file) assert.ok(patternOf(file).test(await outcome.workerFiles()), `No worker's file matches /${file}/.`);
    if (image) assert.ok(patternOf(image).test(outcome.images()), `No image matches /${image}/.`);
}

// The cases of that group take several updates each.
for (const [group, cases] of share(Object.entries(groups), ([group]) => !group.startsWith("What was only rendered"))) {
    describe(group, () => {
        for (const fault of cases) {
            const { given, input, after } = fault;
            const title = [...(after ?? []), given ?? input].join(" -> ").replace(/\s+/g, " ").trim();
            it(title, { skip: after !== undefined && skipWithout("pulumi") }, async () => {
                if (after) return judge(fault, await updated(after, given));
                const inputs = input ? [fixture(input)] : [base, ...writeFiles({ "given.yaml": given })];
                return judge(fault, await checked(inputs));
            });
        }
    });
}
