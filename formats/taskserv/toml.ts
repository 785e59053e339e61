import { parseToml, tomlErrorLine } from "../../core/toml";
import { refuse, type Data, type Located, type Path } from "../data";
import { contentOf } from "../detect";

/** The parser keeps no places. A field's line is certain only where its name is assigned once. */
function placeIn(text: string, file: string, path: Path): string {
    const lines = text.split("\n");
    for (const key of path.toReversed().filter((step) => typeof step === "string")) {
        const found = lines.flatMap((line, index) => (line.split("=")[0]?.trim() === key ? [index + 1] : []));
        if (found.length === 1) return `${file}:${found[0]}`;
    }
    return file;
}

/** The taskserv records in a TOML text. Unset for Terraform variables, whose simplest files are valid TOML too. */
export function recordsInToml(text: string, file: string): Located<Data>[] | undefined {
    const surelyToml =
        file.endsWith(".toml") ||
        /^\[\[?[a-z_][\w."-]*\]\]? *$/im.test(text) ||
        /^(pod_net|cp_name|etcd_mode) *=/m.test(text);
    let value: Data;
    try {
        value = parseToml(text);
    } catch (error) {
        if (!surelyToml || file.endsWith(".tfvars")) return undefined;
        refuse(
            `${file}:${tomlErrorLine(error)}`,
            "This is not valid TOML. Check the quotes and brackets, and that no key is set twice.",
        );
    }
    const content = contentOf({ value, place: (path = []) => placeIn(text, file, path) }, file);
    if (content.format === "taskserv") return content.records;
    if (file.endsWith(".toml") && content.format !== "terraform")
        refuse(file, "It holds no record of the Kubernetes taskserv. Arguments are written in YAML or JSON.");
    return undefined;
}
