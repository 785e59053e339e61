// usage: node kms-plugin.js SOCKET PASSPHRASE
// A KMS v2 plugin whose key follows from the passphrase. It needs no library, so that it also runs on a lab's node.
const { createCipheriv, createDecipheriv, createHash, randomBytes } = require("node:crypto");
const fs = require("node:fs");
const http2 = require("node:http2");

const [socket, passphrase] = process.argv.slice(2);
const key = createHash("sha256").update(passphrase).digest();
const keyId = createHash("sha256").update(key).digest("hex").slice(0, 8);

/** Every field of the protocol's answers is bytes or text, numbered from 1, and ours are shorter than 128 bytes. */
function frame(...fields) {
    const parts = fields.flatMap((field, at) => [Buffer.of(((at + 1) << 3) | 2, field.length), Buffer.from(field)]);
    const [head, body] = [Buffer.alloc(5), Buffer.concat(parts)];
    head.writeUInt32BE(body.length, 1);
    return Buffer.concat([head, body]);
}

/** Both requests begin with their text, which is as short. */
const firstField = (request) => request.subarray(7, 7 + request[6]);

const methods = {
    Status: () => frame("v2", "ok", keyId),
    Encrypt(request) {
        const nonce = randomBytes(12);
        const cipher = createCipheriv("aes-256-gcm", key, nonce);
        const sealed = Buffer.concat([cipher.update(firstField(request)), cipher.final()]);
        return frame(Buffer.concat([nonce, cipher.getAuthTag(), sealed]), keyId);
    },
    Decrypt(request) {
        const given = firstField(request);
        const cipher = createDecipheriv("aes-256-gcm", key, given.subarray(0, 12)).setAuthTag(given.subarray(12, 28));
        return frame(Buffer.concat([cipher.update(given.subarray(28)), cipher.final()]));
    },
};

function answer(stream, path, request) {
    const headers = { ":status": 200, "content-type": "application/grpc" };
    try {
        const body = methods[path.replace("/v2.KeyManagementService/", "")](request);
        stream.respond(headers, { waitForTrailers: true });
        stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": 0 })).end(body);
    } catch (error) {
        if (stream.destroyed) return;
        stream.respond({ ...headers, "grpc-status": 2, "grpc-message": error.message }, { endStream: true });
    }
}

const server = http2.createServer().on("stream", (stream, headers) => {
    const chunks = [];
    stream.on("error", () => {}).on("data", (chunk) => chunks.push(chunk));
    stream.on("end", () => answer(stream, headers[":path"], Buffer.concat(chunks)));
});
fs.rmSync(socket, { force: true });
server.listen(socket, () => console.log("listening"));
process.on("SIGTERM", () => process.exit(0));
