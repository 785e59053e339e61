// Issues every key of the cluster in a JSON file, and renders its assets and boot files.
require("../dist/core/pki/keys").prepareRsaKey();
const { readFileSync } = require("node:fs");
const { renderAssets } = require("../dist/core/assets");
const { bootFileAssets } = require("../dist/core/node");
const { issueSecrets } = require("../dist/core/pki/issue");
const { resolveSettings } = require("../dist/core/settings");

const settings = resolveSettings(JSON.parse(readFileSync(process.argv[2], "utf8")));
void issueSecrets(settings, new Date()).then((secrets) => {
    console.log(Object.keys(renderAssets(settings, secrets)).length + [...bootFileAssets(settings, secrets)].length);
});
