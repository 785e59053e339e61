import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import type { IssuerInput } from "../../core/deployment/issuer-input";
import type { Settings } from "../../core/settings";
import { valueOf } from "../outputs";
import { types } from "../types";
import { builtinIssuer } from "./builtin";
import type { Issued } from "./issuer";
import { tlsIssuer } from "./tls";

/**
 * The issuers share no resource, so a changed `pki.issuer` would make new roots first and meet the old ones' protection
 * last. Each therefore starts with a marker that is an alias of the other's. The engine takes the change for the
 * replacement of a protected resource, and stops there. The marker holds nothing, and needs no plugin of the other.
 */
function createMarker(name: string, { pki: { issuer, protect } }: Settings, parent: pulumi.Resource): pulumi.Resource {
    return issuer === "tls"
        ? new RandomId(name, { byteLength: 1 }, { parent, protect, aliases: [{ type: types.builtinIssuer }] })
        : new pulumi.ComponentResource(
              types.builtinIssuer,
              name,
              {},
              { parent, protect, aliases: [{ type: "random:index/randomId:RandomId" }] },
          );
}

export function createPki(name: string, shape: Settings, input: Promise<IssuerInput>, parent: pulumi.Resource): Issued {
    const pki = new pulumi.ComponentResource(types.pki, `${name}-pki`, {}, { parent });
    const marker = createMarker(`${name}-pki-issuer`, shape, pki);
    const admitted = Promise.all([input, valueOf(marker.urn)]).then(([known]) => known);
    return (shape.pki.issuer === "tls" ? tlsIssuer : builtinIssuer)(`${name}-pki`, shape, admitted, pki);
}
