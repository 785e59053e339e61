// Debian's docker-registry, with TLS under a CA of its own and with a password.
import { spawnSync } from "node:child_process";
import { isIP } from "node:net";
import path from "node:path";
import { mkdirSync, writeFileSync } from "node:fs";
import { opensslCa } from "./certificates";
import { tool } from "./tools";

/** The password has what TOML, JSON, URLs, the shell and curl's configuration would take for syntax. */
export const registryLogin = { username: "robot$nodes", password: `pa:ss "w\\or'd" #$HOME@ü` };

export interface RegistryKeys {
    caCert: string;
    cert: string;
    key: string;
}

export function registryKeys(...names: string[]): RegistryKeys {
    const ca = opensslCa("Registry CA");
    const alternatives = names.map((name) => `${isIP(name) ? "IP" : "DNS"}:${name}`).join(",");
    const extensions = [`subjectAltName=${alternatives}`, "extendedKeyUsage=serverAuth"];
    return { caCert: ca.cert, ...opensslCa("registry", { signer: ca, extensions }) };
}

/** The registry takes only bcrypt, which the C library has. Its lowest cost keeps each request quick. */
function bcrypt(password: string): string {
    const script = "print crypt($ARGV[0], '$2b$04$abcdefghijklmnopqrstuu')";
    return spawnSync("perl", ["-e", script, password], { encoding: "utf8" }).stdout;
}

/** Fills `folder`, and gives the command that serves from it. `config` replaces whole sections, such as `auth`. */
export function registryCommand(folder: string, address: string, keys: RegistryKeys, config: object = {}): string[] {
    const write = (name: string, content: string) => {
        mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
        writeFileSync(path.join(folder, name), content);
        return path.join(folder, name);
    };
    write("trust/ca.crt", keys.caCert);
    const users = write("htpasswd", `${registryLogin.username}:${bcrypt(registryLogin.password)}\n`);
    const whole = {
        version: "0.1",
        log: { level: "warn" },
        storage: { filesystem: { rootdirectory: path.join(folder, "data") }, delete: { enabled: true } },
        http: { addr: address, tls: { certificate: write("tls.crt", keys.cert), key: write("tls.key", keys.key) } },
        auth: { htpasswd: { realm: "tests", path: users } },
        ...config,
    };
    return [tool("docker-registry"), "serve", write("config.json", JSON.stringify(whole))];
}

/** Copies an image, byte for byte, into the registry that `registryCommand` made in `folder`. */
export function pushCommand(folder: string, from: string, target: string, ...flags: string[]): string[] {
    const { username, password } = registryLogin;
    return [
        ...[tool("skopeo"), "--insecure-policy", "copy", "--quiet", "--preserve-digests", ...flags],
        ...[`--dest-cert-dir=${folder}/trust`, `--dest-creds=${username}:${password}`, from, `docker://${target}`],
    ];
}
