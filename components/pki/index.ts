import * as pulumi from "@pulumi/pulumi";
import type { Settings } from "../../core/settings";
import { types } from "../types";
import { builtinIssuer } from "./builtin";
import type { Issued, IssuerInput } from "./issuer";

export function createPki(name: string, shape: Settings, input: Promise<IssuerInput>, parent: pulumi.Resource): Issued {
    const pki = new pulumi.ComponentResource(types.pki, `${name}-pki`, {}, { parent });
    return builtinIssuer(`${name}-pki`, shape, input, pki);
}
