// The code in the manual that docs.test.ts does not run itself. Each entry names the file that runs it (`runBy`), or says
// why nothing can (`because`). It covers the blocks that match all of `page`, `heading` and `language`, or with `line`
// only those lines of them.
export const elsewhere = [
    { language: "text", because: "A diagram or a program's output is not code." },

    { line: /^npm (test|run test:lab)\b/, runBy: ".ci/run" },
    { line: /^npm run tools\b/, runBy: "scripts/test.js" },
    { line: /^npm start$/, runBy: "tests/package/install.test.ts" },
    { line: /^npm run lab(:enter)?( |$)/, runBy: "tests/lab/slow/commands.test.ts" },
    { line: /^npm run lab:day-two\b/, because: "It runs the runbooks, which takes too long for CI." },
    { line: /^npm run lab:faults\b/, because: "A round takes minutes. tests/faults/campaign.test.ts holds the draws." },
    { line: /^npm run lab:variants\b/, because: "These are the tests that are too slow for CI." },

    // The examples have the same lines as the page.
    { page: /^(docs\/languages|examples\/(go|python|yaml))/, runBy: "tests/package/slow/languages.test.ts" },
    {
        page: /^docs\/install/,
        heading: /^(Installing|From a|A Pulumi|The command)/,
        runBy: "tests/package/install.test.ts",
    },
    // This, and "From a clone" above, only with INSTALL_MATRIX=full.
    { page: /^examples\/README/, runBy: "tests/package/install.test.ts" },
    { page: /^examples\/rack/, runBy: "tests/lab/rack.test.ts" },
    { page: /^examples\/[^/]+\/README/, runBy: "tests/package/examples.test.ts" },
    { page: /^docs\/pki/, heading: /^Secrets in ids$/, runBy: "tests/release/stored.test.ts" },
    { page: /^docs\/tutorial/, heading: /^Your own$/, because: "It names the reader's machines." },
    {
        page: /^docs\/tutorial/,
        heading: /^Write the program$/,
        language: "yaml",
        runBy: "tests/lab/slow/tutorial.test.ts",
    },
    { page: /^docs\/tutorial/, heading: /^(?!In the lab$)/, language: "sh", runBy: "tests/lab/slow/tutorial.test.ts" },
    { page: /^docs\/runbooks/, language: "sh", runBy: "tests/lab/day-two/run.ts" },
    { page: /^docs\/disasters/, language: "sh", runBy: "tests/lab/slow/disasters.test.ts" },
    { page: /^docs\/by-hand/, language: "sh", runBy: "tests/lab/slow/day-two.test.ts" },
    {
        page: /^(docs\/apply|README)/,
        line: /^cluster-bootstrap (init|plan|apply|verify)\b/,
        runBy: "tests/lab/apply.test.ts",
    },
    { page: /^docs\/no-internet/, heading: /^(List|Copy|Check)$/, runBy: "tests/real/slow/registry.test.ts" },
    { page: /^docs\/no-internet/, heading: /^Download$/, because: "It downloads from the internet." },
    { page: /^docs\/lab/, heading: /^Calico's images$/, because: "It downloads from the internet." },
    { page: /^docs\/backends/, language: "sh", runBy: "tests/cli/slow/backend.test.ts" },
];
