// What a release stores for its users, kept as archives: hidden files and modes survive, and no tool reformats them.
import { execFileSync } from "node:child_process";
import path from "node:path";
import { scratchFolder } from "../support/folders";

export const fixture = (name: string) => path.join(__dirname, "fixtures", name);

/** Unpacks `fixtures/NAME.tar.xz`, and gives the folder. */
export function unpack(name: string, folder = scratchFolder()): string {
    execFileSync("tar", ["-xJpf", fixture(`${name}.tar.xz`), "--no-same-owner", "-C", folder]);
    return folder;
}

/** The program whose stacks are stored. Its outputs cover every root of trust and every kind of token. */
export const storedProgram = `
    const cluster = new library.ClusterBootstrap("test", input);
    const { caCert, kubeconfig, breakGlassKubeconfig, kubeletKubeconfig, certificates, etcd } = cluster;
    module.exports = { caCert, kubeconfig, breakGlassKubeconfig, kubeletKubeconfig, certificates, etcd };`;
