import type { Problem } from "../core/problems";
import { argumentSchema } from "../core/settings/schema";
import { slipInStructure, withCause } from "../core/settings/slips";
import { isOwnKey } from "./conform";
import { isMap, refuse, within, type Data, type Located } from "./data";
import { foreignCode, foreignDocument } from "./foreign";
import { taskservFields } from "./taskserv/fields";
import { terraformVariables } from "./terraform/variables";

export type Syntax = "yaml" | "assignments" | "nickel" | "patch" | "private key";

/** The first line that is neither blank nor a comment, with all that follows it. */
function firstStatement(text: string): string {
    const filler = /[\s\p{Cf}]+|(?:#|\/\/)[^\n]*|\/\*[^]*?\*\//uy;
    let offset = 0;
    while (filler.test(text)) offset = filler.lastIndex;
    return text.slice(offset, offset + 1000);
}

/** How a file is written. Its name counts only for Nickel, a whole language that can start with anything. */
export function syntaxOf(text: string, file: string): Syntax {
    if (/^diff --git |^--- .*\n\+\+\+ .*\n@@ /m.test(text)) return "patch";
    const start = firstStatement(text);
    if (start.startsWith("-----BEGIN ") && /^-----BEGIN [A-Z ]*PRIVATE KEY-----/m.test(text)) return "private key";
    if (file.endsWith(".ncl") || /^(let \w+ *[=|]|\(?import "|\{\s*\w+ *[=|])/.test(start)) return "nickel";
    const foreign = foreignCode(start);
    if (foreign) refuse(file, foreign);
    return /^(([\w.-]+|"[^"\n]*")\s*=|\[\[?[a-z_][\w."-]*\]\]?\s)/i.test(start) ? "assignments" : "yaml";
}

export type Content =
    { format: "arguments" | "terraform" | "airship" | "encryption" } | { format: "taskserv"; records: Located<Data>[] };

const isCamelCase = (key: string) => /^[a-z]+[A-Z]\w*$/.test(key);
const isArgumentName = (key: string) => isCamelCase(key) || Object.hasOwn(argumentSchema.shape, key);

/** The format that knows the most of a map's keys. Arguments win a tie, as their check names unknown keys. */
function vocabularyOf(map: Data): "arguments" | "terraform" | "taskserv" | "either" | undefined {
    const keys = Object.keys(map);
    const ours = keys.filter(isArgumentName).length;
    const terraform = keys.filter((key) => terraformVariables.includes(key)).length;
    const taskserv = keys.filter((key) => taskservFields.includes(key)).length;
    if (ours >= Math.max(terraform, taskserv)) return ours > 0 ? "arguments" : undefined;
    if (terraform === taskserv) return "either";
    return terraform > taskserv ? "terraform" : "taskserv";
}

/** Taskserv records in a list, or under names such as `taskserv` or each node's own. */
function recordsIn(outer: Located): Located<Data>[] {
    const { value } = outer;
    if (Array.isArray(value)) return value.flatMap((_, index) => recordsIn(within(outer, index)));
    if (!isMap(value)) return [];
    // Other taskservs, such as etcd's, share names like `version` and `hostname` with ours.
    const marks = ["pod_net", "service_net", "cp_name", "cp_ip", "etcd_mode", "node_roles", "taint_node"];
    const isRecord =
        marks.some((key) => key in value) ||
        (value.name === "kubernetes" && "version" in value) ||
        ("mode" in value && "hostname" in value);
    return isRecord ? [outer as Located<Data>] : Object.keys(value).flatMap((key) => recordsIn(within(outer, key)));
}

/** What stands beside a document's records, looks as if it was meant to count, and is not read. */
export function besideRecords(document: Located, records: Located[]): Problem[] {
    const read = new Set(records.map(({ value }) => value));
    const { value } = document;
    if (read.has(value) || typeof value !== "object" || value === null) return [];
    return Object.entries(value).flatMap(([key, item]: [string, unknown]): Problem[] => {
        const path = document.place([Array.isArray(value) ? Number(key) : key]);
        if (Object.hasOwn(argumentSchema.shape, key) && isCamelCase(key))
            return [{ path, message: `${key} has no effect beside taskserv records. Give it in another input.` }];
        if (!isMap(item) || read.has(item) || "name" in item || !("hostname" in item)) return [];
        return [{ path, message: "This entry has no effect. If it is a node's record, add its mode." }];
    });
}

export function isAirshipDocument(value: unknown): value is Data {
    return isMap(value) && typeof value.schema === "string" && "metadata" in value;
}

/** What a document describes, told by its keys. */
export function contentOf(document: Located, file: string): Content {
    const { value } = document;
    if (isAirshipDocument(value)) return { format: "airship" };
    if (isMap(value) && "apiVersion" in value && value.kind === "EncryptionConfiguration")
        return { format: "encryption" };
    const foreign = isMap(value) && foreignDocument(value);
    if (foreign) refuse(document.place(), foreign);
    const vocabulary = isMap(value) ? vocabularyOf(value) : undefined;
    // A whole workspace's export may name a taskserv `etcd`, which is one of our arguments too.
    const mayHoldRecords = isMap(value) && !Object.keys(value).every((key) => isArgumentName(key) || isOwnKey(key));
    if (vocabulary === "terraform" || (vocabulary === "arguments" && !mayHoldRecords)) return { format: vocabulary };
    if (vocabulary === "either") {
        if (!("etcd_endpoints" in (value as Data)) || /\.tfvars(\.json)?$/.test(file)) return { format: "terraform" };
        refuse(
            document.place(["etcd_endpoints"]),
            "etcd_endpoints means one thing to Terraform and another to a taskserv, and nothing here tells which this is. " +
                "Name the file *.tfvars.json, or add the taskserv's etcd_mode.",
        );
    }
    // A taskserv's field among arguments is a slip, which their check will name.
    const records = recordsIn(document).filter((record) => record !== document || vocabulary !== "arguments");
    if (records.length > 0) return { format: "taskserv", records };
    if (vocabulary === "taskserv") return { format: "taskserv", records: [document as Located<Data>] };
    if (isMap(value)) return { format: "arguments" };
    return refuse(
        document.place(),
        withCause(
            "This is not a map of arguments, nor Terraform variables, an Airship document, a taskserv or a private key.",
            typeof value === "string" ? slipInStructure(value) : undefined,
        ),
    );
}
