import type { Input } from "@pulumi/pulumi";

/** How nodes reach one registry or mirror. Every pod on such a node can pull with its password. */
export interface RegistryArgs {
    /** The account. It needs `password`. Default: none. */
    username?: Input<string>;
    /** Its password or token, on one line. Secret. Default: none. */
    password?: Input<string>;
    /** The CA that signed the registry's certificate, as PEM, beside those that the machine trusts. Default: none. */
    caCert?: Input<string>;
}
