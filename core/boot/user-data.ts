// User data writes a script and a unit, and no file of Kubernetes, so it does no harm on a node that has booted.
import { toYaml } from "../manifest";
import { unitCommand, unitFile } from "../node/systemd";
import type { Settings } from "../settings/types";

const unitName = "cluster-bootstrap.service";

export interface UserDataWriter {
    cloudInit(script: { text: string } | { gzipBase64: string }): string;
    /** Ignition cannot hold a file as plain text anyway. */
    ignition(gzipBase64: string): string;
}

export function userDataWriter({ paths: { work } }: Settings): UserDataWriter {
    const path = `${work}/boot.sh`;
    // It tries again after a failure or a reboot, until the node has its record.
    const unit = unitFile(unitName, {
        Unit: {
            Wants: "network-online.target",
            After: "network-online.target",
            ConditionPathExists: `!${work.replaceAll("%", "%%")}/record`,
        },
        Service: { Type: "oneshot", ExecStart: unitCommand("bash", path), Restart: "on-failure", RestartSec: 20 },
        Install: { WantedBy: "multi-user.target" },
    });
    const runcmd = ["systemctl daemon-reload", `systemctl enable --now ${unitName}`];
    const cloudConfig = (body: object) => {
        const files = [
            { path: unit.path, content: unit.content },
            { path, permissions: "0700", ...body },
        ];
        return `#cloud-config\n${toYaml({ write_files: files, runcmd })}`;
    };
    // Base64 needs no quoting, so thousands of workers share one pass through the serialiser.
    const [before, after] = cloudConfig({ encoding: "gz+b64", content: "PACKED" }).split(/(?<=^ +content: )PACKED$/m);
    return {
        cloudInit: (script) =>
            "text" in script ? cloudConfig({ content: script.text }) : before + script.gzipBase64 + after,
        ignition(gzipBase64) {
            const contents = { compression: "gzip", source: `data:;base64,${gzipBase64}` };
            const config = {
                ignition: { version: "3.3.0" },
                storage: { files: [{ path, mode: 0o700, overwrite: true, contents }] },
                systemd: { units: [{ name: unitName, enabled: true, contents: unit.content }] },
            };
            return `${JSON.stringify(config)}\n`;
        },
    };
}
