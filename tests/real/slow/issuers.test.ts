// The same control plane on the builtin issuer's keys, which the other tests of this level also use.
import "../issuers.test";
