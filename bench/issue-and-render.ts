// Issues every key of the cluster in a JSON file, and renders its assets and boot files.
import { readFileSync } from "node:fs";
import { publicManifests, renderAssets } from "../core/assets";
import { bootFileAssets } from "../core/boot";
import { issueSecrets } from "../core/pki/issue";
import { resolveSettings } from "../core/validate";

const settings = resolveSettings(JSON.parse(readFileSync(process.argv[2] ?? "", "utf8")));
const issuing = issueSecrets(settings, new Date());
// As in the component, these do not wait for the keys.
const manifests = publicManifests(settings);
void issuing.then((secrets) => {
    const assets = renderAssets(settings, secrets, manifests);
    console.log(Object.keys(assets).length + [...bootFileAssets(settings, secrets)].length);
});
