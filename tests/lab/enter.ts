// `npm run lab:enter -- [--lab NAME] NODE|hub [PROGRAM...]`: a shell, or a program, in a running lab.
import { spawnSync } from "node:child_process";
import path from "node:path";
import { shellScript } from "./harness/process";
import { runningLabs } from "./harness/sandbox";

const args = process.argv.slice(2);
const wanted = args[0] === "--lab" ? args.splice(0, 2)[1] : undefined;
const running = runningLabs();
const [lab, ...others] = running.filter((folder) => wanted === undefined || path.basename(folder) === wanted);

if (lab === undefined || others.length > 0 || args.length === 0) {
    console.error("Usage: npm run lab:enter -- [--lab NAME] NODE|hub [PROGRAM...]");
    console.error(`Running labs: ${running.map((folder) => path.basename(folder)).join(", ") || "none"}`);
    process.exit(2);
}
process.exit(spawnSync(shellScript("enter"), [lab, ...args], { stdio: "inherit" }).status ?? 1);
