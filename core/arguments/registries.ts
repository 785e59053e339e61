import type { Input } from "@pulumi/pulumi";

/** How nodes reach one registry. */
export interface RegistryArgs {
    /** The account. Default: none. */
    username?: Input<string>;
    /** Its password or token. Secret. Default: none. */
    password?: Input<string>;
    /** The CA that signed the registry's certificate, as PEM. Default: the CAs that the machine trusts. */
    caCert?: Input<string>;
}
