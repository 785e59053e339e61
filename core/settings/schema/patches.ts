import { field, group, list } from "../fields";
import { restart } from "../traits";
import * as value from "../values";

const target = group({ kind: value.line("public"), name: value.line("public") }, { namespace: value.dnsLabel });
const patch = group({ target, patch: field(value.manifestText, { output: true }) }, {});

export const patches = field(list(patch), { default: [], change: restart("What they change.") });
