// A machine that loses power tells nobody. The ssh of `restore` has to find that out.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { it } from "node:test";
import { runOverSsh } from "../../../operations/ssh/plain";
import { startSshServer } from "../../support/ssh-server";
import { skipWithout } from "../../support/tools";

it("gives up on a machine that has fallen silent", { skip: skipWithout("sshd"), timeout: 40_000 }, async (test) => {
    const server = await startSshServer();
    const sockets: net.Socket[] = [];
    const cable = net.createServer((near) => {
        const far = net.connect(server.port, "127.0.0.1");
        sockets.push(near, far);
        for (const socket of [near, far]) socket.on("error", () => {});
        near.pipe(far).pipe(near);
    });
    await once(cable.listen(0, "127.0.0.1"), "listening");
    test.after(() => {
        sockets.forEach((socket) => socket.destroy());
        cable.close();
        return server.stop();
    });
    const { port } = cable.address() as net.AddressInfo;
    const sshArg = [
        ...server.sshArgs,
        ...[`-oPort=${port}`, `-oHostKeyAlias=[127.0.0.1]:${server.port}`, "-oServerAliveCountMax=1"],
    ];
    const lines: string[] = [];
    function note(line: string): void {
        lines.push(line);
        if (line.endsWith("started")) sockets.forEach((socket) => socket.unpipe());
    }
    const program = ["sh", "-c", "echo started; while echo; do sleep 1; done"];
    const host = { name: "cp-1", address: "machine" };
    const status = await runOverSsh(host, { sshCommand: "ssh", sshArg, sudo: false }, { note, warn() {} }, program);
    assert.equal(status, 255);
    assert.match(lines.join("\n"), /started[^]*not responding/);
});
