import { parseToml, tomlErrorLine } from "../../core/toml";
import { refuse, type Data, type Located } from "../data";
import { contentOf } from "../detect";
import { pastingSlip } from "../text";

/** The parser keeps no places. A field's line is certain only where its name is assigned once. */
function placesIn(text: string, file: string): Located["place"] {
    const lines = new Map<string | number, number | undefined>();
    for (const [index, line] of text.split("\n").entries()) {
        const key = line.split("=", 1)[0]?.trim() ?? "";
        lines.set(key, lines.has(key) ? undefined : index + 1);
    }
    return (path = []) => {
        const line = path.map((key) => lines.get(key)).findLast(Boolean);
        return line ? `${file}:${line}` : file;
    };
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
        const line = tomlErrorLine(error);
        const cause =
            pastingSlip(text, line) ??
            "Check the quotes and brackets, that no key is set twice, that comments start with #, and that a number has no unit or leading zero.";
        refuse(`${file}:${line}`, `This is not valid TOML. ${cause}`);
    }
    const content = contentOf({ value, place: placesIn(text, file) }, file);
    if (content.format === "taskserv") return content.records;
    if (file.endsWith(".toml") && content.format !== "terraform")
        refuse(file, "It holds no record of the Kubernetes taskserv. Arguments are written in YAML or JSON.");
    return undefined;
}
