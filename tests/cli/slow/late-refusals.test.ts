// The same refusals with the tls issuer, each of whose resources takes a run of OpenTofu.
import "../late-refusals.test";
