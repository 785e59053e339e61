// One connection to a machine, made by the user's own ssh. Every command is a session inside it.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Login } from "../../core/access";
import { shellWord } from "../words";

export interface ConnectionOptions {
    /** Run by the shell, as `GIT_SSH_COMMAND` is. Default: `ssh`. */
    sshCommand?: string;
    /** More arguments for it. */
    sshArgs?: string[];
}

export interface Outcome {
    /** 255 if ssh itself failed. */
    status: number;
    stdout: string;
    stderr: string;
}

export interface RunOptions {
    /** Standard input. Secrets go here, and never among the words. */
    input?: string;
    /** Each line of both outputs, as it comes. */
    onLine?: (line: string) => void;
    /** Ends the session. */
    signal?: AbortSignal;
    timeoutSeconds?: number;
}

/** The machine cannot be reached or does not let us in. The message has ssh's reason, and the remedy. */
export class LoginError extends Error {}

const greeting = "cluster-bootstrap-uid=";
const option = (text: string) => ["-o", text];
/** Ours come first, and win. Host keys are left to ssh and the user's configuration. */
const always = ["-T", ...["RemoteCommand=none", "ControlPersist=no", "ClearAllForwardings=yes"].flatMap(option)];
const timeouts = ["ConnectTimeout=10", "ServerAliveInterval=5", "ServerAliveCountMax=6"].flatMap(option);

export const loginText = ({ user, host, port }: Login) =>
    `${user === undefined ? "" : `${user}@`}${host}${port === undefined ? "" : `, port ${port}`}`;

function remedyFor(stderr: string): string {
    if (/IDENTIFICATION HAS CHANGED/.test(stderr)) {
        return "Its host key has changed. If the machine was rebuilt, remove the old key with ssh-keygen -R, and add the new one.";
    }
    if (/Host key verification failed/.test(stderr)) {
        return "Its host key is not known. Log in once with ssh and compare the fingerprint, or add the key to known_hosts.";
    }
    if (/Permission denied/.test(stderr)) return "Check ssh.user, and that your agent or configuration has its key.";
    return /not found/.test(stderr) ? "Install OpenSSH's client." : "Check that it is up, and its address and ssh.";
}

export class Connection {
    private master?: ChildProcess;
    private isRoot = false;
    private readonly sessions = new Set<ChildProcess>();

    /** `socket` is a path in a private folder. */
    constructor(
        readonly login: Login,
        private readonly socket: string,
        private readonly options: ConnectionOptions,
    ) {}

    get isOpen(): boolean {
        return this.master?.exitCode === null && this.master.signalCode === null;
    }

    private arguments(own: string[], command: string): string[] {
        const { host, user, port, bastion } = this.login;
        const given = Object.entries({ "-l": user, "-p": port, "-J": bastion }).flatMap(([flag, value]) =>
            value === undefined ? [] : [flag, `${value}`],
        );
        const { sshCommand = "ssh", sshArgs = [] } = this.options;
        // A terminal's Ctrl-C is for the operation to answer. Its connections have to outlive it.
        const shell = ["-c", `trap '' INT; ${sshCommand} "$@"`, "ssh"];
        const socket = ["-S", this.socket.replaceAll("%", "%%")];
        return [...shell, ...always, ...own, ...socket, ...sshArgs, ...timeouts, ...given, host, command];
    }

    /** It lasts until `close`, or until this process ends in any way. With `mayAsk`, ssh can prompt on the terminal. */
    async open(mayAsk: boolean): Promise<void> {
        const own = [...option("ControlMaster=yes"), ...(mayAsk ? [] : option("BatchMode=yes"))];
        const hold = `sh -c ${shellWord(`echo ${greeting}$(id -u) && exec cat`)}`;
        const master = spawn("sh", this.arguments(own, hold));
        let stderr = "";
        master.stderr.setEncoding("utf8").on("data", (text: string) => (stderr += text));
        master.stdin.on("error", () => undefined);
        const user = await new Promise<string | undefined>((resolve, reject) => {
            createInterface({ input: master.stdout }).on("line", (line) => {
                if (line.includes(greeting)) resolve(line.split(greeting)[1]);
            });
            master.once("error", reject).once("close", () => resolve(undefined));
        });
        if (user === undefined) {
            const reason = stderr.trim().split(/\r?\n/).at(-1)?.replace(/\.$/, "") || "ssh ended";
            throw new LoginError(`Cannot log in to ${loginText(this.login)}: ${reason}. ${remedyFor(stderr)}`);
        }
        [this.master, this.isRoot] = [master, user === "0"];
    }

    /** Runs a program as root. It never rejects for what happens on the machine. */
    async run(words: string[], { input = "", onLine, signal, timeoutSeconds }: RunOptions = {}): Promise<Outcome> {
        const command = [...(this.isRoot ? [] : ["sudo", "-n"]), ...words].map(shellWord).join(" ");
        const own = ["ControlMaster=no", "BatchMode=yes"].flatMap(option);
        // In a group of its own, because a session's ssh ends on Ctrl-C even if it is told to ignore that.
        const session = spawn("sh", this.arguments(own, command), { detached: true });
        const end = () => endSession(session);
        const timer = timeoutSeconds === undefined ? undefined : setTimeout(end, timeoutSeconds * 1000);
        this.sessions.add(session);
        signal?.addEventListener("abort", end);
        if (signal?.aborted) end();
        const outcome = { stdout: "", stderr: "" };
        for (const name of ["stdout", "stderr"] as const) {
            session[name].setEncoding("utf8").on("data", (text: string) => (outcome[name] += text));
            if (onLine) createInterface({ input: session[name] }).on("line", onLine);
        }
        // A program that stops reading tells why through its exit status.
        session.stdin.on("error", () => undefined).end(input);
        try {
            const [status] = (await once(session, "close")) as [number | null];
            return { status: status ?? 255, ...outcome };
        } finally {
            clearTimeout(timer);
            this.sessions.delete(session);
            signal?.removeEventListener("abort", end);
        }
    }

    /** Runs the text of a bash script as root. */
    script(text: string, options: Omit<RunOptions, "input"> & { args?: string[] } = {}): Promise<Outcome> {
        return this.run(["bash", "-s", "--", ...(options.args ?? [])], { ...options, input: text });
    }

    close(): void {
        for (const session of this.sessions) endSession(session);
        const { master } = this;
        if (!master) return;
        this.master = undefined;
        // The other end of a dead link never answers, and that must not hold this process.
        for (const stream of [master.stdin, master.stdout, master.stderr]) stream?.destroy();
        master.unref();
    }
}

/** The connection's own process holds a session's pipes too, and would keep them open for as long as the command runs. */
function endSession(session: ChildProcess): void {
    if (session.pid !== undefined && session.exitCode === null && session.signalCode === null) {
        process.kill(-session.pid, "SIGTERM");
    }
    for (const stream of [session.stdout, session.stderr]) stream?.destroy();
}
