import { describe } from "node:test";
import { rounds, roundsWithoutBootstrap, testChanges } from "../support/day-two";
import { tlsIssuerTools } from "../support/engine";
import { skipWithout } from "../support/tools";

describe("day-two changes in a program", { concurrency: 2, skip: skipWithout(...tlsIssuerTools) }, () => {
    describe("builtin", { concurrency: 1 }, () => testChanges("builtin", [...rounds, ...roundsWithoutBootstrap]));
    // Each of this issuer's resources takes a run of OpenTofu, so the other rounds are left to slow/.
    describe("tls", { concurrency: 1 }, () => testChanges("tls", rounds.slice(0, 3)));
});
