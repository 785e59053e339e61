import type { Settings } from "../settings/types";
import { encryptionKeyName, generationsAt, type PartialKeys, secretsOf } from "./plan";
import { certificateTable } from "./table";
import { type Root, type RootGenerations, roots, type Secrets } from "./types";

const pem = (...lines: string[]) => `-----BEGIN CERTIFICATE-----\n${lines.join("\n")}\n-----END CERTIFICATE-----\n`;

/**
 * Fixed values to render files with where the keys are not at hand. Whatever differs between a rendering with each of
 * the two comes from those keys. Renderers read only dates and public keys, so a certificate stands for a key too.
 */
export const standIns = [
    {
        pem: pem(
            "MIG+MHICAQEwBQYDK2VwMAwxCjAIBgNVBAMMATEwHhcNMjYxMjI2MjEzODA4WhcN",
            "MjYxMjI3MjEzODA4WjAMMQowCAYDVQQDDAExMCowBQYDK2VwAyEAnXgeEbPro19F",
            "naCMSZgzTkAwQWO48CmpFeb/4qVsnu0wBQYDK2VwA0EAdieSgQtBhxSpxVJHC8Lc",
            "+vLnP5Jkilmdes5a1nobn/P5z0/h61NEOJ+cYug9+o2gHO5B9qC1/PFNi+LqqHSC",
            "Cg==",
        ),
        secret: "first",
    },
    {
        pem: pem(
            "MIG+MHICAQIwBQYDK2VwMAwxCjAIBgNVBAMMATIwHhcNMjYxMjI2MjEzODA5WhcN",
            "MjYxMjI4MjEzODA5WjAMMQowCAYDVQQDDAEyMCowBQYDK2VwAyEAS/i/hPntaHbf",
            "zYsFccM51F+IqrBC6pR0RAl8QnPo7UQwBQYDK2VwA0EA5acpGcHMZtCLYg+J2285",
            "TCPzlTZe7cSGwvQ6IWrghE/TRBNNp86IHBdSFVRdIORt47IONOngElol9ySRuwxR",
            "Dw==",
        ),
        secret: "second",
    },
] as const;

export type StandIn = (typeof standIns)[number];

/** `keys`, with the stand-in for each that is missing. They are for comparing and showing, never for a node. */
export function withStandIns(settings: Settings, keys: PartialKeys, { pem, secret }: StandIn): Secrets {
    const pair = { cert: pem, key: pem };
    function missing(root: Root, generation: number) {
        if (root !== "encryptionKey") return root === "serviceAccountKey" ? pem : pair;
        const supplied = generation === 1 ? settings.pki.existing.encryptionKeys : undefined;
        return (supplied ?? [{ name: encryptionKeyName(generation), provider: undefined }]).map(
            ({ name, provider = "secretbox" }) => ({ name, provider, secret }),
        );
    }
    const allRoots = roots.map((root) => {
        const live = generationsAt(settings.pki.rotation[root]).map((number) => [number, missing(root, number)]);
        return [root, { ...Object.fromEntries(live), ...keys.roots[root] }];
    });
    return secretsOf(settings, {
        roots: Object.fromEntries(allRoots) as RootGenerations,
        tokenSeed: keys.tokenSeed ?? secret,
        leaves: Object.fromEntries(certificateTable(settings).map(({ name }) => [name, keys.leaves[name] ?? pair])),
    });
}
