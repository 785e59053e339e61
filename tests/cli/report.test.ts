import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { renderAssets } from "../../core/assets";
import { issueSecrets } from "../../core/pki/issue";
import { renderReport } from "../../core/report";
import { resolveSettings } from "../../core/validate";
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

    it("shows users' text as text", async () => {
        const message = `</td><img src="x" onerror='alert(1)'> &amp;`;
        fs.writeFileSync(pageFile, renderReport(settingsOf(), { now: new Date(), warnings: [{ path: "a", message }] }));
        assert.equal(await (await open()).locator("#warnings td").last().innerText(), message);
    });
});
