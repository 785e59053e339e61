// The same order with the tls issuer, each of whose resources takes a run of OpenTofu.
import "../revisions.test";
