// The same contract with the tls issuer, each of whose resources takes a run of OpenTofu.
import "../issuers.test";
