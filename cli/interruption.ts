import { note } from "./terminal";

const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** From now on the first signal only calls `abort`, so that the work can end in good order. A second ends the process. */
export function onInterruption(controller: AbortController, message: string): void {
    function interrupt() {
        for (const signal of signals) process.off(signal, interrupt);
        note(`${message} Interrupt again to end at once.`);
        controller.abort(new Error("Interrupted."));
    }
    for (const signal of signals) process.on(signal, interrupt);
}
