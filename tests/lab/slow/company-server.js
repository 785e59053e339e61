// usage: company-server.js ADDRESS PORT FOLDER NAME
// A company's HTTPS server, with NAME.crt and NAME.key: the files of FOLDER, and an authorization webhook that lets a
// user read pods if the caller's token is "for-" and that user's name. It logs each request.
const { existsSync, readFileSync } = require("node:fs");
const { createServer } = require("node:https");
const path = require("node:path");
const { json } = require("node:stream/consumers");

const [address, port, folder, name] = process.argv.slice(2);
const [cert, key] = ["crt", "key"].map((ending) => readFileSync(path.join(folder, `${name}.${ending}`)));

createServer({ cert, key }, async (request, response) => {
    console.log(request.method, request.url);
    if (request.method === "POST") {
        const { apiVersion, kind, spec } = await json(request);
        const allowed =
            request.headers.authorization === `Bearer for-${spec.user}` && spec.resourceAttributes?.resource === "pods";
        response.setHeader("content-type", "application/json");
        return response.end(JSON.stringify({ apiVersion, kind, status: { allowed } }));
    }
    const file = path.join(folder, "site", path.basename(request.url));
    return existsSync(file) ? response.end(readFileSync(file)) : response.writeHead(404).end();
}).listen(Number(port), address, () => console.log("listening"));
