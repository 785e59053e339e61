import { discoveryArguments, discoveryIssuer, foreignSignerFlags } from "../../control-plane/discovery";
import { isOff, parseFlags } from "../../static-pod/flags";
import type { Rule } from "./rule";

const path = "apiServer.publicDiscovery";

const publicDiscovery: Rule = (settings, review) => {
    if (!settings.apiServer.publicDiscovery) return;
    const extra = parseFlags(settings.kubeApiserverExtraFlags);
    if (review.knows(...discoveryArguments) && discoveryIssuer(settings) === undefined) {
        review.error(
            path,
            "needs an issuer that is an https URL with no query or fragment, or the API server serves neither document: put one first in apiServer.serviceAccountIssuers",
        );
    }
    if (isOff(extra, "anonymous-auth")) {
        review.error(path, "needs anonymous requests, which --anonymous-auth=false turns off: remove one of them");
    } else if (extra.has("authentication-config")) {
        review.warn(
            path,
            "cannot open the two paths in your own --authentication-config: if that limits anonymous requests, list them there",
        );
    }
    const foreign = [...foreignSignerFlags, "service-account-key-file"].find((flag) => extra.has(flag));
    if (foreign) {
        review.warn(
            path,
            `the outputs and assets lack the keys of --${foreign}: publish the documents that the API server serves`,
        );
    }
};

export const discoveryRules = [publicDiscovery];
