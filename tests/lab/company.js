// usage: company.js ADDRESS FOLDER
// A company's HTTPS servers, with FOLDER's tls.crt and tls.key: the downloads under files/, an OIDC provider whose key is
// in keys.json, and an authorization webhook that lets the group oidc:readers read pods.
const { createReadStream, readFileSync } = require("node:fs");
const { createServer } = require("node:https");
const path = require("node:path");
const { json } = require("node:stream/consumers");

const [address, folder] = process.argv.slice(2);
const read = (name) => readFileSync(path.join(folder, name), "utf8");
const issuer = "https://login.example.com";

async function review(request) {
    const { apiVersion, kind, spec } = await json(request);
    const allowed =
        request.headers.authorization === "Bearer replace-this-token" &&
        (spec.groups ?? spec.group ?? []).includes("oidc:readers") &&
        spec.resourceAttributes?.resource === "pods";
    return { apiVersion, kind, status: { allowed } };
}

const documents = {
    "login.example.com/.well-known/openid-configuration": () => ({ issuer, jwks_uri: `${issuer}/keys` }),
    "login.example.com/keys": () => JSON.parse(read("keys.json")),
    "policy.example.com/authorize": review,
};

createServer({ cert: read("tls.crt"), key: read("tls.key") }, async (request, response) => {
    const { pathname } = new URL(request.url, issuer);
    const document = documents[request.headers.host + pathname];
    if (document) {
        response.setHeader("content-type", "application/json");
        return response.end(JSON.stringify(await document(request)));
    }
    createReadStream(path.join(folder, "files", pathname))
        .on("error", () => response.writeHead(404).end())
        .pipe(response);
}).listen(443, address, () => console.log("listening"));
