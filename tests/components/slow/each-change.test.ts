// Every change gets an update of its own.
import { describe } from "node:test";
import { rounds, roundsWithoutBootstrap, testChanges } from "../../support/day-two";
import { tlsIssuerTools } from "../../support/engine";
import { skipWithout } from "../../support/tools";

const oneByOne = [...rounds, ...roundsWithoutBootstrap].flat().map((change) => [change]);

describe("each day-two change by itself", { concurrency: 2, skip: skipWithout(...tlsIssuerTools) }, () => {
    for (const issuer of ["builtin", "tls"]) describe(issuer, { concurrency: 1 }, () => testChanges(issuer, oneByOne));
});
