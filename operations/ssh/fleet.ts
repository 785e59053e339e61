// The connections of one operation.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import pLimit from "p-limit";
import type { Login } from "../../core/access";
import { withPrivateFolder } from "../../storage/private-folder";
import { Connection, type ConnectionOptions, LoginError } from "./connection";
import { lastWords } from "./output";

export interface FleetOptions extends ConnectionOptions {
    /** Lets ssh ask on the terminal, for a host key or a passphrase. Default: false. */
    interactive?: boolean;
}

/** A jump host's sshd starts to drop connections at ten that have not logged in yet. */
const loginsAtOnce = 8;

/** A socket's path has at most 104 bytes, of which ours and ssh's names take up to 79. macOS's TMPDIR is too long. */
const socketParent = () => (Buffer.byteLength(path.resolve(os.tmpdir())) <= 24 ? os.tmpdir() : "/tmp");

export class Fleet {
    private readonly made = new Map<string, Promise<Connection>>();
    private readonly all: Connection[] = [];
    private readonly quietly = pLimit(loginsAtOnce);
    private readonly onTerminal = pLimit(1);
    /** While the engine runs, this process has another PATH, on which `ssh` may be another program. */
    private readonly env = { ...process.env };

    private constructor(
        private readonly folder: string,
        private readonly options: FleetOptions,
    ) {}

    static use<T>(options: FleetOptions, work: (fleet: Fleet) => Promise<T>): Promise<T> {
        return withPrivateFolder(async (folder) => {
            const fleet = new Fleet(folder, options);
            try {
                return await work(fleet);
            } finally {
                await Promise.allSettled(fleet.made.values());
                for (const connection of fleet.all) connection.close();
            }
        }, socketParent());
    }

    /** The machine's one connection, made anew if it was lost. Rejects with a `LoginError` unless we can be root there. */
    connect(login: Login): Promise<Connection> {
        const key = JSON.stringify([login.host, login.user, login.port, login.bastion]);
        const anew = () => this.open(login);
        const connection = this.made.get(key)?.then((known) => (known.isOpen ? known : anew()), anew) ?? anew();
        this.made.set(key, connection);
        return connection;
    }

    private async open(login: Login): Promise<Connection> {
        const socket = path.join(this.folder, `${this.all.length}`);
        const connection = new Connection(login, socket, this.options, this.env);
        this.all.push(connection);
        try {
            await this.quietly(() => connection.open(false));
        } catch (error) {
            const couldAsk = error instanceof LoginError && /verification failed|Permission denied/.test(error.message);
            if (!couldAsk || !this.options.interactive) throw error;
            fs.rmSync(socket, { force: true });
            await this.onTerminal(() => connection.open(true));
        }
        const outcome = await connection.run(["bash", "-c", "true"], { timeoutSeconds: 60 });
        if (outcome.status === 0) return connection;
        connection.close();
        throw new LoginError(
            `Cannot run bash as root on ${login.host}: ${lastWords(outcome)}. Log in as root, or allow sudo without a password.`,
        );
    }
}
