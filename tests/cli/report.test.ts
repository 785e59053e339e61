import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { renderAssets } from "../../core/assets";
import { issueSecrets } from "../../core/pki/issue";
import { planWaves } from "../../core/planner";
import { planText } from "../../core/planner/text";
import { renderReport } from "../../core/report";
import { resolveSettings } from "../../core/validate";
import { reportCluster } from "../../operations/report";
import { modelOf, phases, wantedOf } from "../core/planner/model";
import { everything, sampleSecrets, settingsOf, standard, withWorkers } from "../support/clusters";
import { scratchFolder } from "../support/folders";
import { skipWithout, tool } from "../support/tools";

const folder = scratchFolder();
const day = 24 * 3600 * 1000;
const main = path.join(__dirname, "../../dist/cli/main.js");
const pageFile = path.join(folder, "report.html");

function report(description, ...options) {
    fs.writeFileSync(path.join(folder, "cluster.json"), JSON.stringify(description));
    return spawnSync(process.execPath, [main, "report", "cluster.json", ...options], { cwd: folder, encoding: "utf8" });
}

async function assetFolder(description, issuedAt) {
    const dir = scratchFolder();
    const settings = resolveSettings(description);
    for (const [name, content] of Object.entries(
        renderAssets(settings, await issueSecrets(settings, new Date(issuedAt))),
    )) {
        fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
        fs.writeFileSync(path.join(dir, name), content);
    }
    return dir;
}

/** The planner's own, from 1.32 to 1.34. */
function upgradePlan(workers = ["worker-1", "worker-2"], options = {}) {
    const at = (kubernetes) => ({
        goal: { kubernetes, etcd: "3.5.33", rotation: phases() },
        controllers: ["cp-1", "cp-2", "cp-3"],
        workers,
    });
    const wanted = wantedOf(at("1.34.3"));
    return planWaves(wanted, modelOf(at("1.32.3")).observe(wanted), options);
}

function planFile(plan) {
    fs.writeFileSync(path.join(folder, "plan.json"), JSON.stringify(plan));
    return ["--plan", "plan.json"];
}

describe("the report command", () => {
    it("prints a page without secrets", async () => {
        const { status, stdout } = report(everything, "--asset-dir", await assetFolder(everything, Date.now()));
        assert.equal(status, 0);
        assert.match(stdout, /^<!doctype html>.*proxy\.example\.com.*<\/html>\n$/s);
        for (const secret of [...Object.values(sampleSecrets), "BEGIN"]) assert.ok(!stdout.includes(secret), secret);
    });

    it("refuses bad input, another cluster's or damaged assets, and a file that is no page", async () => {
        const dir = await assetFolder(standard, Date.now());
        fs.writeFileSync(path.join(dir, "tls/admin.crt"), "");
        for (const [description, options, message] of [
            [{ ...standard, podCidr: "pods" }, [], /podCidr: must be/],
            [{ ...standard, clusterName: "other" }, ["--asset-dir", dir], /no assets of "other"/],
            [standard, ["--asset-dir", dir], /tls\/admin.crt holds no certificate/],
            [standard, ["--output", "cluster.json"], /is no HTML page/],
        ]) {
            const { status, stdout, stderr } = report(description, ...options);
            assert.deepEqual([status, stdout], [1, ""]);
            assert.match(stderr, message);
        }
    });

    it("gives a program the same page", () => {
        const plan = upgradePlan();
        assert.equal(reportCluster({ description: standard, plan }), report(standard, ...planFile(plan)).stdout);
    });

    it("refuses a plan that is none, or is another cluster's, without quoting it", () => {
        for (const [text, message] of [
            ["hunter2", /--plan: is not JSON/],
            ['{ "stages": [{ "waves": "hunter2" }] }', /plan: is no plan/],
            [JSON.stringify(upgradePlan(["stranger"])), /plan: changes stranger, which this description lacks/],
        ]) {
            fs.writeFileSync(path.join(folder, "plan.json"), text);
            const { status, stdout, stderr } = report(standard, "--plan", "plan.json");
            assert.deepEqual([status, stdout], [1, ""]);
            assert.match(stderr, message);
            assert.doesNotMatch(stderr, /hunter2/);
        }
    });
});

describe("the report in Chromium", { skip: skipWithout("chromium") }, () => {
    let browser;
    before(async () => {
        const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"];
        browser = await chromium.launch({ executablePath: tool("chromium"), args });
    });
    after(() => browser?.close());

    /** Fails if the page asks for anything, logs anything or is wider than the window. */
    async function open(width = 1200) {
        const page = await browser.newPage({ viewport: { width, height: 900 } });
        const events = [];
        page.on("request", (request) => events.push(request.url()));
        page.on("console", (message) => events.push(message.text()));
        await page.goto(pathToFileURL(pageFile).href);
        assert.deepEqual(events, [pathToFileURL(pageFile).href]);
        assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width);
        return page;
    }

    it("pictures a cluster from its description alone, on a phone too", async () => {
        assert.equal(report(everything, "--output", pageFile).status, 0);
        await open(390);
        const page = await open();
        assert.deepEqual(await page.locator("#nodes .card strong").allInnerTexts(), [
            "cp-1",
            "cp-2",
            "cp-3",
            "worker-1",
            "worker-2",
            "general",
        ]);
        assert.match(
            await page.locator("#ranges").innerText(),
            /10\.2\.0\.0\/16\s+10\.2\.255\.255\s+65,536\s+A \/24 each for 256 nodes/,
        );
        assert.deepEqual(await page.locator(".branch strong").allInnerTexts(), [
            "Cluster CA",
            "etcd CA",
            "Front-proxy CA",
        ]);
        assert.match(await page.locator("#firewall").innerText(), /UDP 51820\s+all nodes\s+all nodes/);
        assert.equal(await page.locator(".bar.planned").count(), 6);

        const name = page.locator("details", { hasText: "apiserver-cp-2" }).getByText("10.0.1.12");
        assert.equal(await name.isVisible(), false);
        await page.getByText("apiserver-cp-2").click();
        assert.equal(await name.isVisible(), true);
    });

    it("shows the real expiry dates of an asset folder, to scale", async () => {
        for (const [age, state, words] of [
            [350, "warning", "in 14 days"],
            [400, "expired", "expired"],
        ]) {
            const issuedAt = Date.now() - age * day;
            report(standard, "--asset-dir", await assetFolder(standard, issuedAt), "--output", pageFile);
            const page = await open();
            const leaves = page.locator(`.timeline li.${state}`).first();
            assert.equal(
                await leaves.locator("time").innerText(),
                new Date(issuedAt + 365 * day).toISOString().slice(0, 10),
            );
            assert.equal(await leaves.locator(".left").innerText(), words);
            assert.equal(await page.locator(".bar.planned").count(), 0);
            const width = async (kind) => (await page.locator(`.timeline .bar.${kind}`).first().boundingBox()).width;
            assert.equal(Math.round((await width("ok")) / (await width(state))), 10);
        }
    });

    it("stays a few screens long with 5,000 workers, and still holds each", async () => {
        report({ ...withWorkers(5000), pools: {}, enableTlsBootstrap: false }, "--output", pageFile);
        const page = await open();
        assert.ok((await page.evaluate("document.body.scrollHeight")) < 3500);
        await page.getByText("4,988 more workers").click();
        assert.match(await page.locator("#nodes tr").last().innerText(), /^worker-5000\s+10\.1\.19\.250/);
    });

    it("shows a plan's waves as plan numbers them, and what each machine goes through, on a phone too", async () => {
        const plan = upgradePlan();
        const update = plan.stages[0].waves.flatMap(({ actions }) => actions).find(({ kind }) => kind === "update");
        update.diff = `+ <img src="x"> ${"long ".repeat(99)}`;
        assert.equal(report(standard, ...planFile(plan), "--output", pageFile).status, 0);
        await open(390);
        const page = await open();
        const waves = await page.$$eval(".waves", (lists) =>
            lists.flatMap(({ start, children }) =>
                [...children].map((wave, at) => `${start + at}. ${wave.firstChild.textContent}`),
            ),
        );
        assert.deepEqual(waves, planText(plan).match(/(?<=^ +)\d+\. .*/gm));
        assert.match(await page.locator("#plan h3").last().innerText(), /^Stage 2 of 2: .* to 1\.34\.3/);
        const row = await page.locator("#plan tr", { hasText: "cp-1" }).locator("td").allInnerTexts();
        assert.deepEqual(row.slice(0, 3), ["cp-1", "is updated ×2", "2 times"]);
        assert.equal(row[3].trim(), update.restarts.map((name) => `${name} ×2`).join(" "));
        assert.equal(await page.locator("#plan pre").textContent(), update.diff);
    });

    it("says why a plan cannot be applied, or that it is empty", async () => {
        const empty = { ...upgradePlan(), stages: [] };
        for (const [plan, words] of [
            [empty, /^Plan\s+Nothing to do\.$/],
            [upgradePlan(undefined, { only: ["cp-9"] }), /^Plan\s+It cannot be applied[^]*cp-9 is no node[^\n]*$/],
        ]) {
            report(standard, ...planFile(plan), "--output", pageFile);
            assert.match((await (await open()).locator("#plan").innerText()).trim(), words);
        }
    });

    it("folds the plan of a large cluster", async () => {
        const description = { ...withWorkers(100), pools: {} };
        const workers = Object.keys(description.nodes).filter((name) => name.startsWith("worker"));
        report(description, ...planFile(upgradePlan(workers)), "--output", pageFile);
        const page = await open();
        assert.equal(await page.locator("#plan .card:visible", { hasText: "worker-100" }).count(), 0);
        for (const more of await page.getByText(/^\d+ more waves$/).all()) await more.click();
        assert.equal(await page.locator("#plan .card:visible", { hasText: "worker-100" }).count(), 2);
    });

    it("shows users' text as text", async () => {
        const message = `</td><img src="x" onerror='alert(1)'> &amp;`;
        fs.writeFileSync(pageFile, renderReport(settingsOf(), { now: new Date(), warnings: [{ path: "a", message }] }));
        assert.equal(await (await open()).locator("#warnings td").last().innerText(), message);
    });
});
