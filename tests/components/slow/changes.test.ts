// The same changes with the tls issuer, each of whose resources takes a run of OpenTofu.
import "../changes.test";
