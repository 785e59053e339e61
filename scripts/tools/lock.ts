import { mkdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export function isRunning(pid: number): boolean {
    try {
        return process.kill(pid, 0);
    } catch (error) {
        return (error as NodeJS.ErrnoException).code === "EPERM";
    }
}

function take(file: string): boolean {
    try {
        // A symbolic link comes into being together with its content, here the holder's id.
        symlinkSync(String(process.pid), file);
        return true;
    } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
    try {
        const holder = readlinkSync(file);
        if (!isRunning(Number(holder)) && readlinkSync(file) === holder) rmSync(file);
    } catch {
        // It was released in the meantime.
    }
    return false;
}

/** Runs `work` while no other process holds the same lock. A dead holder's lock is taken over. */
export async function withLock<T>(file: string, work: () => T | Promise<T>): Promise<T> {
    mkdirSync(path.dirname(file), { recursive: true });
    while (!take(file)) await sleep(300);
    try {
        return await work();
    } finally {
        rmSync(file, { force: true });
    }
}
