import { text, whole } from "./fields";
import type { Secrecy } from "./traits";

// Kinds of value that are not addresses. Patterns carry no flags, because the JSON Schema has none.

/* eslint-disable no-control-regex -- Refusing control characters takes naming them. */
const printable = /^[^\x00-\x1f\x7f-\x9f\u2028\u2029]+$/;
const printableOrEmpty = /^[^\x00-\x1f\x7f-\x9f\u2028\u2029]*$/;
const noBinary = /^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]*$/;
/* eslint-enable no-control-regex */

const label = "[a-z0-9]([a-z0-9-]*[a-z0-9])?";
const subdomain = `${label}(\\.${label})*`;
const labelName = "[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?";
const whole63 = (pattern: string) => new RegExp(`^(?=.{1,63}$)${pattern}$`);

// Free text can be anything, so each field says how secret it is.
export const line = (secrecy: Secrecy) =>
    text(secrecy, { expected: "one line of text that is not empty", pattern: printable, standIn: "unknown" });
export const lineOrEmpty = (secrecy: Secrecy) =>
    text(secrecy, { expected: "one line of text", pattern: printableOrEmpty, standIn: "" });
export const argument = (secrecy: Secrecy) =>
    text(secrecy, { expected: "text without control characters", pattern: noBinary, code: true, standIn: "unknown" });

const document = (secrecy: Secrecy, language: string, standIn?: string) =>
    text(secrecy, {
        expected: `${language} as one string, without control characters`,
        pattern: noBinary,
        code: true,
        standIn,
    });
export const yamlText = (secrecy: Secrecy, standIn?: string) => document(secrecy, "YAML", standIn);
export const tomlText = document("toml", "TOML");
export const manifestText = document("public", "YAML", "");

export const port = whole(1, 65535, "a port");
export const hours = whole(1, 876000, "a number of hours");
export const generation = whole(1, 1000000);

export const clusterName = text("public", {
    expected:
        'at most 128 letters, digits, ".", "_", "@" and "-", the first a letter or digit, because it names a file',
    pattern: /^[A-Za-z0-9][A-Za-z0-9._@-]{0,127}$/,
    standIn: "unknown",
});

// The kubelet puts its name into the label kubernetes.io/hostname, whose limit is 63.
export const nodeName = text("public", {
    expected: 'a lower-case DNS name of at most 63 characters, such as "cp-1"',
    pattern: whole63(subdomain),
    standIn: (serial) => `unknown-${serial}`,
});

export const dnsLabel = text("public", {
    expected: 'at most 63 lower-case letters, digits and inner hyphens, such as "general"',
    pattern: whole63(label),
    standIn: (serial) => `unknown-${serial}`,
});

export const fileName = text("public", {
    expected: 'at most 63 letters, digits and inner ".", "_" and "-", because it names a file',
    pattern: new RegExp(`^${labelName}$`),
    standIn: (serial) => `unknown-${serial}`,
});

export const roleName = text("public", {
    expected: 'at most 63 letters, digits and inner ".", "_" and "-", such as "ingress"',
    pattern: new RegExp(`^${labelName}$`),
    standIn: (serial) => `unknown-${serial}`,
});

export const labelKey = text("public", {
    expected: 'a Kubernetes key of at most 63 characters after an optional DNS prefix, such as "example.com/tier"',
    pattern: new RegExp(`^((?=[^/]{1,253}/)${subdomain}/)?${labelName}$`),
    standIn: (serial) => `unknown-${serial}`,
});

export const labelValue = text("public", {
    expected: 'empty, or at most 63 letters, digits and inner ".", "_" and "-"',
    pattern: new RegExp(`^(${labelName})?$`),
    standIn: "",
});

export const release = (example: string, suffix = "") =>
    text("public", {
        expected: `a whole release, such as "${example}"`,
        pattern: new RegExp(`^v?(0|[1-9]\\d{0,3})\\.(0|[1-9]\\d{0,3})\\.(0|[1-9]\\d{0,3})${suffix}$`),
        canonical: (version) => version.replace(/^v/, ""),
    });

/** crun's releases have two numbers, and others have release candidates. */
export const programRelease = text("public", {
    expected: 'a release, such as "1.2.3"',
    pattern: /^v?\d+(\.\d+){1,3}(-[0-9A-Za-z.]+)?$/,
    canonical: (version) => version.replace(/^v/, ""),
});

export const sha256 = text("public", {
    expected: "a SHA-256 sum: 64 hexadecimal digits",
    pattern: /^[0-9a-fA-F]{64}$/,
    canonical: (sum) => sum.toLowerCase(),
    standIn: "0".repeat(64),
});

export const identifier = text("public", {
    expected: 'letters, digits, "_" and "-"',
    pattern: /^[A-Za-z][A-Za-z0-9_-]{0,62}$/,
});

const cleanPath = (standIn?: string) =>
    text("public", {
        expected: 'an absolute path below "/", without control characters, "//", "." or ".."',
        pattern: new RegExp(`^(?=/)${printable.source.slice(1)}`),
        test: (path) =>
            path.length <= 1024 &&
            path.trim() === path &&
            path
                .replace(/\/$/, "")
                .slice(1)
                .split("/")
                .every((part) => !["", ".", ".."].includes(part)),
        canonical: (path) => path.replace(/\/$/, ""),
        standIn,
    });
export const path = cleanPath();
export const givenFile = cleanPath("/etc/unknown/file");

export const etcdPrefix = text("public", {
    expected: 'a key prefix, such as "/registry"',
    pattern: /^[A-Za-z0-9._/-]{1,253}$/,
});

export const extraFlag = text("flag", {
    expected: 'a whole flag on one line, such as "--v=2"',
    pattern: new RegExp(`^--[A-Za-z0-9][A-Za-z0-9._-]*(=${printableOrEmpty.source.slice(1, -1)})?$`),
    standIn: "--v=0",
});

export const tokenId = text("public", {
    expected: "six characters of a-z and 0-9",
    pattern: /^[a-z0-9]{6}$/,
    standIn: (serial) => serial.toString(36).padStart(6, "z"),
});
export const tokenSecret = text("secret", {
    expected: "sixteen characters of a-z and 0-9",
    pattern: /^[a-z0-9]{16}$/,
    standIn: "0".repeat(16),
});

const pem = (kind: string) => `-----BEGIN ${kind}-----\n-----END ${kind}-----\n`;
const isPublic = (value: string) =>
    !value.includes("PRIVATE KEY") || "holds a private key, but is public: take the key out";

export const certificate = text("public", {
    expected: 'the text of a PEM file with "BEGIN CERTIFICATE", not its path or base64',
    pattern: /-----BEGIN CERTIFICATE-----/,
    code: true,
    test: isPublic,
    standIn: pem("CERTIFICATE"),
});
export const privateKey = text("secret", {
    expected: 'the text of a PEM file with "PRIVATE KEY" and no passphrase, not its path or base64',
    pattern: /-----BEGIN (RSA |EC )?PRIVATE KEY-----/,
    code: true,
    standIn: pem("PRIVATE KEY"),
});
export const signingKey = text("public", {
    expected: 'an ASCII-armoured key, with "BEGIN PGP PUBLIC KEY BLOCK"',
    pattern: /-----BEGIN PGP PUBLIC KEY BLOCK-----/,
    code: true,
    test: isPublic,
});

export const encryptionKeyName = text("public", {
    expected: 'one line of text without ":"',
    pattern: new RegExp(`^(?!.*:)${printable.source.slice(1)}`),
    standIn: (serial) => `unknown-${serial}`,
});
export const encryptionSecret = text("secret", {
    expected: "a key in base64",
    pattern: /^[A-Za-z0-9+/]+={0,2}$/,
    test: (secret) => secret.length % 4 === 0,
    standIn: Buffer.alloc(32).toString("base64"),
});

export const ageRecipient = text("public", {
    expected: 'a public key: "age1…", "ssh-ed25519 …" or "ssh-rsa …". Keep the private key away from the cluster',
    pattern: /^(age1[02-9ac-hj-np-z]{58}|ssh-(ed25519|rsa) AAAA[A-Za-z0-9+/]+={0,2}( [ -~]*)?)\r?\n?$/,
    canonical: (key) => key.trim(),
    standIn: `age1${"q".repeat(58)}`,
});

export const kernelModule = text("public", {
    expected: 'the name of a kernel module, such as "ip_vs"',
    pattern: /^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$/,
    standIn: "overlay",
});
export const sysctlKey = text("public", {
    expected: 'a kernel setting, such as "vm.max_map_count"',
    pattern: /^[a-z][a-z0-9_]*([./][A-Za-z0-9_*:@-]+)+$/,
});
export const sysctlValue = text("public", { expected: 'one line, such as "1"', pattern: /^[\t -~]+$/, standIn: "0" });

export const userName = text("public", {
    expected: 'the name of an account, such as "ubuntu"',
    pattern: /^[A-Za-z_][A-Za-z0-9._-]{0,31}$/,
});

export const sshUser = text("public", {
    expected: 'an account\'s name, such as "ops"',
    pattern: /^\w[\w.@-]{0,63}$/,
});

export const architecture = text("public", {
    expected: 'an architecture as images name it, such as "amd64" or "arm64"',
    pattern: /^(amd64|arm|arm64|ppc64le|riscv64|s390x)$/,
});

export const cloudProvider = text("public", {
    expected: '"external" or empty: Kubernetes has no built-in providers, so run your cloud\'s controller manager',
    pattern: /^(external)?$/,
});

export const autodetectionMethod = text("public", {
    expected: '"first-found", "kubernetes-internal-ip", "can-reach=…", "interface=…", "skip-interface=…" or "cidr=…"',
    pattern: /^(first-found|kubernetes-internal-ip|(can-reach|interface|skip-interface|cidr)=[ -~]+)$/,
});

export const protocol = text("public", {
    expected: '"tcp" or "udp"',
    pattern: /^([Tt][Cc][Pp]|[Uu][Dd][Pp])$/,
    standIn: "tcp",
});

export const aptWord = text("public", {
    expected: 'one word as in sources.list, such as "stable"',
    pattern: /^[A-Za-z0-9._/+~-]+$/,
    standIn: "main",
});

export const kubeadmPhase = text("public", {
    expected: 'a phase of kubeadm, such as "addon/kube-proxy"',
    pattern: /^[a-z][a-z-]*(\/[a-z][a-z-]*)?$/,
    standIn: "preflight",
});
