import { field, outputList, text } from "../fields";
import { restart, warning } from "../traits";
import * as value from "../values";

const command = text("command", {
    expected: "a command for bash that is not empty, without control characters",
    // eslint-disable-next-line no-control-regex -- Refusing control characters takes naming them.
    pattern: /^(?=[\s\S]*\S)[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]*$/,
    code: true,
    // Bash would read a byte order mark or a carriage return as part of a word.
    canonical: (script) => script.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n"),
    standIn: "unknown",
});

/** The keys of `kubelet` that go into its command line. */
export const kubeletCommandLine = {
    extraFlags: field(outputList(value.extraFlag), {
        default: [],
        idle: ["noKubelet"],
        change: restart("The kubelet."),
    }),
    nodeNameCommand: field(command, {
        output: true,
        idle: ["noPools"],
        change: warning("When it comes or goes: members that have joined keep their names."),
    }),
    providerIdCommand: field(command, {
        output: true,
        idle: ["noMachines"],
        change: warning("When it comes or goes: a Node gets its provider ID only when it registers."),
    }),
};
