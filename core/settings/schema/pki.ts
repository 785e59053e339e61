import * as args from "../../arguments";
import { field, flag, group, oneOf, orOutput, outputList, section, whole, withStandIn } from "../fields";
import { harmless, refused, restart } from "../traits";
import * as value from "../values";

const existingRoot = {
    output: true,
    change: refused("Another key than the stack began with. `pki.rotation` makes new ones."),
} as const;
const existingCa = field(
    group({ cert: orOutput(value.certificate), key: orOutput(value.privateKey) }, {}),
    existingRoot,
);

const encryptionKey = group(
    { name: value.encryptionKeyName, secret: orOutput(value.encryptionSecret) },
    { provider: field(oneOf(args.EncryptionProvider), { default: "secretbox" }) },
);

const rotationStep = field(
    group(
        { generation: withStandIn(value.generation, 1) },
        { phase: field(oneOf(args.RotationPhase), { default: "drop" }) },
    ),
    {
        default: { generation: 1, phase: "drop" },
        change: refused(
            "A skipped phase, or a step back to a key that is gone. Other steps restart what uses the key.",
        ),
    },
);

export const pki = section({
    issuer: field(oneOf(args.Issuer), { default: "tls", change: refused("Unless `pki.existing` has every root.") }),
    keyAlgorithm: field(oneOf(args.KeyAlgorithm), {
        default: "ECDSA",
        change: restart("Every leaf gets a new key. A CA that exists keeps its own."),
    }),
    caValidityHours: field(value.hours, { default: 87600, change: harmless("It applies to the next CA.") }),
    earlyRenewalHours: field(whole(0, 876000, "a number of hours"), {
        default: ({ settings }) => Math.min(720, Math.floor(settings.certsValidityPeriodHours / 3)),
        change: harmless("Leaves that fall inside the window are renewed."),
    }),
    renewTrigger: field(value.lineOrEmpty("public"), { change: restart("Every leaf gets a new key.") }),
    selfRenewal: field(flag, {
        default: false,
        idle: ["noControllers"],
        change: harmless(
            "Controllers get or lose the CAs' keys. When it is turned off, the state's leaves are put back.",
        ),
    }),
    protect: field(flag, { default: true, change: harmless("Only Pulumi's state changes.") }),
    existing: section({
        clusterCa: existingCa,
        etcdCa: field(existingCa, { idle: ["noEtcdCa"] }),
        frontProxyCa: field(existingCa, { idle: ["noFrontProxyCa"] }),
        serviceAccountKey: field(value.privateKey, existingRoot),
        encryptionKeys: field(outputList(encryptionKey), existingRoot),
    }),
    rotation: section({
        clusterCa: rotationStep,
        etcdCa: field(rotationStep, { idle: ["noEtcdCa"] }),
        frontProxyCa: field(rotationStep, { idle: ["noFrontProxyCa"] }),
        serviceAccountKey: rotationStep,
        encryptionKey: rotationStep,
    }),
});
