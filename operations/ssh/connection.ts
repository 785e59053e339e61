// One connection to a machine, made by the user's own ssh. Every command is a session inside it.
import { type ChildProcessWithoutNullStreams as Ssh, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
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
/** These come after the user's arguments, which win. */
export const keepAlive = ["ServerAliveInterval=5", "ServerAliveCountMax=6"].flatMap(option);
/** Only where nobody is asked: the time that a person takes to answer a jump host would count. */
const connectTimeout = option("ConnectTimeout=10");
const loginSeconds = 60;

/**
 * Runs ssh until descriptor 3 closes, as it does when this process ends in any way. Left alone, ssh would stay for as
 * long as a command runs. It ignores a terminal's Ctrl-C, which is for the operation to answer.
 */
const tethered = (sshCommand: string, hasOwnGroup: boolean) => `trap '' INT
exec 4<&0
${sshCommand} "$@" <&4 3<&- 4<&- &
ssh=$!
{ read -r _ <&3; kill ${hasOwnGroup ? "0" : "$ssh"}; } >/dev/null 2>&1 4<&- &
tether=$!
exec 2>/dev/null
wait $ssh
status=$?
kill $tether
exit $status`;

/** The connection's own process holds a session's pipes too, and would keep them open for as long as the command runs. */
function end(ssh: Ssh): void {
    for (const stream of ssh.stdio) stream?.destroy();
}

/** ssh's last word, without what it adds when a jump host has given the real reason. */
function reasonIn(stderr: string): string {
    const lines = stderr.split(/\r?\n/).filter((line) => line.trim() !== "");
    const telling = lines.filter((line) => !/UNKNOWN port 65535|^kex_exchange_ident|^stdio forwarding/.test(line));
    return (telling.at(-1) ?? lines.at(-1) ?? "ssh ended").replace(/\.$/, "");
}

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
    private master?: Ssh;
    private isRoot = false;
    private readonly sessions = new Set<Ssh>();

    /** `socket` is a path in a private folder. */
    constructor(
        readonly login: Login,
        private readonly socket: string,
        private readonly options: ConnectionOptions,
        private readonly env = process.env,
    ) {}

    get isOpen(): boolean {
        return this.master?.exitCode === null && this.master.signalCode === null;
    }

    /** Unless it may ask, ssh gets no terminal: a jump host's ssh knows nothing of BatchMode, and would prompt there. */
    private start(isMaster: boolean, mayAsk: boolean, command: string, more: string[] = []): Ssh {
        const { host, user, port, bastion } = this.login;
        const given = Object.entries({ "-l": user, "-p": port, "-J": bastion }).flatMap(([flag, value]) =>
            value === undefined ? [] : [flag, `${value}`],
        );
        const { sshCommand = "ssh", sshArgs = [] } = this.options;
        const words = [
            ...always,
            ...option(`ControlMaster=${isMaster ? "yes" : "no"}`),
            ...(mayAsk ? [] : option("BatchMode=yes")),
            ...["-S", this.socket.replaceAll("%", "%%")],
            ...sshArgs,
            ...keepAlive,
            ...(mayAsk ? [] : connectTimeout),
            ...given,
            ...more,
        ];
        const ssh = spawn("sh", ["-c", tethered(sshCommand, !mayAsk), "ssh", ...words, host, command], {
            detached: !mayAsk,
            env: this.env,
            stdio: ["pipe", "pipe", "pipe", "pipe"],
        });
        // A program that stops reading tells why through its exit status.
        for (const stream of ssh.stdio) stream?.on("error", () => undefined);
        return ssh;
    }

    /** It lasts until `close`, or until this process ends in any way. With `mayAsk`, ssh can prompt on the terminal. */
    async open(mayAsk: boolean): Promise<void> {
        const failure = (why: string) => new LoginError(`Cannot log in to ${loginText(this.login)}: ${why}`);
        if (this.login.host.startsWith("-")) throw failure('ssh would read it as an option. No host begins with "-".');
        const master = this.start(true, mayAsk, `sh -c ${shellWord(`echo ${greeting}$(id -u) && exec cat`)}`);
        let stderr = "";
        master.stderr.setEncoding("utf8").on("data", (text: string) => (stderr += text));
        const giveUp = () => {
            stderr += `\nno shell answered within ${loginSeconds} s`;
            end(master);
        };
        const timer = mayAsk ? undefined : setTimeout(giveUp, loginSeconds * 1000);
        const user = await new Promise<string | undefined>((resolve, reject) => {
            createInterface({ input: master.stdout }).on("line", (line) => {
                if (line.includes(greeting)) resolve(line.split(greeting)[1]);
            });
            master.once("error", reject).once("close", () => resolve(undefined));
        }).finally(() => clearTimeout(timer));
        if (user === undefined) throw failure(`${reasonIn(stderr)}. ${remedyFor(stderr)}`);
        [this.master, this.isRoot] = [master, user === "0"];
    }

    /**
     * Runs a program as root. It never rejects for what happens on the machine. A session that is ended gives 255, and
     * leaves the program as a lost connection would: running, with its outputs closed.
     */
    async run(words: string[], { input = "", onLine, signal, timeoutSeconds }: RunOptions = {}): Promise<Outcome> {
        const outcome = { stdout: "", stderr: "" };
        if (signal?.aborted) return { status: 255, ...outcome };
        const command = [...(this.isRoot ? [] : ["sudo", "-n"]), ...words].map(shellWord).join(" ");
        const session = this.start(false, false, command);
        const stop = () => end(session);
        const giveUp = () => {
            outcome.stderr += `${/[^\n]$/.test(outcome.stderr) ? "\n" : ""}Timed out after ${timeoutSeconds} s\n`;
            stop();
        };
        const timer = timeoutSeconds === undefined ? undefined : setTimeout(giveUp, timeoutSeconds * 1000);
        this.sessions.add(session);
        signal?.addEventListener("abort", stop);
        for (const name of ["stdout", "stderr"] as const) {
            session[name].setEncoding("utf8").on("data", (text: string) => (outcome[name] += text));
            if (onLine) createInterface({ input: session[name] }).on("line", onLine);
        }
        session.stdin.end(input);
        try {
            const [status] = (await once(session, "close")) as [number | null];
            return { status: status ?? 255, ...outcome };
        } finally {
            clearTimeout(timer);
            this.sessions.delete(session);
            signal?.removeEventListener("abort", stop);
        }
    }

    /** Runs the text of a bash script as root. */
    script(text: string, options: Omit<RunOptions, "input"> & { args?: string[] } = {}): Promise<Outcome> {
        return this.run(["bash", "-s", "--", ...(options.args ?? [])], { ...options, input: text });
    }

    /** Joins a stream to a port on the machine's loopback, until either side ends. */
    forward(stream: Duplex, port: number): void {
        // With -W, ssh runs no command.
        const session = this.start(false, false, "true", ["-W", `127.0.0.1:${port}`]);
        this.sessions.add(session);
        session.stderr.resume();
        stream.on("error", () => undefined).once("close", () => end(session));
        stream.pipe(session.stdin);
        session.stdout.pipe(stream);
        session.on("error", () => stream.destroy()).once("close", () => this.sessions.delete(session));
    }

    close(): void {
        for (const session of this.sessions) end(session);
        if (this.master) end(this.master);
        this.master?.unref();
        this.master = undefined;
    }
}
