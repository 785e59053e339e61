import { describe } from "node:test";
import { rounds, roundsWithoutBootstrap, testChanges } from "../support/day-two";
import { tlsIssuerTools } from "../support/engine";
import { share } from "../support/repetitions";
import { skipWithout } from "../support/tools";

describe("day-two changes in a program", { skip: skipWithout(...tlsIssuerTools) }, () => {
    // slow/each-change.test.ts takes the tls issuer through the other rounds.
    const updates = { builtin: [...rounds, ...roundsWithoutBootstrap], tls: rounds.slice(0, 3) };
    for (const issuer of share(Object.keys(updates), (issuer) => issuer === "builtin")) {
        describe(issuer, () => testChanges(issuer, updates[issuer]));
    }
});
