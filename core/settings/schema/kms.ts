import * as args from "../../arguments";
import { field, group, oneOf, text, withStandIn } from "../fields";
import { refused, restart } from "../traits";

const change = refused("A skipped phase of a [migration](kms.md). `apply` goes through them. The API servers restart.");

const nextPhase = restart(
    "The API servers. A migration that is added or removed must be one phase from the last update.",
);

const name = text("public", {
    expected: 'a name of letters, digits, ".", "_" and "-", such as "vault"',
    pattern: /^[A-Za-z0-9][\w.-]{0,62}$/,
    standIn: (serial) => `unknown-${serial}`,
});

const endpoint = text("public", {
    expected: 'a Unix socket, such as "unix:///run/kms/socket", with letters, digits, ".", "_" and "-" in its path',
    pattern: /^unix:\/\/(\/@[\w.-]+|(\/(?!\.\.?(\/|$))[\w.-]+)+)$/,
    test: (value) =>
        value.length - "unix://".length <= 107 || "is too long: Linux allows a socket's path 107 characters",
    standIn: "unix:///run/unknown/socket",
});

const plugin = group({ name: field(name, { change }), endpoint: field(endpoint, { change }) }, {});

/** The keys of `apiServer` that say who encrypts Secrets. */
export const kmsFields = {
    kms: plugin,
    kmsMigration: group(
        { phase: field(withStandIn(oneOf(args.KmsPhase), "read"), { change: nextPhase }) },
        { from: plugin },
    ),
};
