import { field, group, list, text } from "../fields";
import { secretOutputMark } from "../mask";
import { restart, withTraits } from "../traits";
import * as value from "../values";

const kind = text("public", {
    expected: 'a kind without its group, such as "Deployment"',
    pattern: /^[A-Za-z][A-Za-z0-9-]{0,62}$/,
    standIn: "Unknown",
});
const target = group({ kind, name: value.line("public") }, { namespace: value.dnsLabel });
const patch = field(withTraits(value.manifestText, { secrecy: "patch" }), {
    output: true,
    whenSecret: (given) => secretOutputMark + given,
});

export const patches = field(list(group({ target, patch }, {})), {
    default: [],
    change: restart("The pods that they change, and those that read a ConfigMap that they change."),
});
