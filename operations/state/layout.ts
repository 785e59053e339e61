import path from "node:path";
import { filesIn } from "./checkpoint";

// These two are part of every resource's URN.
export const projectName = "cluster-bootstrap";
export const stackName = "cluster";

/** Where things lie in a state folder. The user's own files, and other Pulumi projects, may lie among them. */
export class StateLayout {
    readonly dir: string;
    readonly backend: string;
    readonly checkpointFile: string;
    readonly copyFolders: string[];
    readonly lockFolder: string;
    readonly passphraseFile: string;
    /** Holds a new passphrase while the stack is being made. */
    readonly newPassphraseFile: string;
    readonly notesFile: string;
    readonly backendNoteFile: string;
    /** Holds the time at which a write to a backend began, until that has ended well. */
    readonly runningFile: string;

    constructor(dir: string) {
        this.dir = path.resolve(dir);
        this.backend = path.join(this.dir, ".pulumi");
        const ofStack = (...kind: string[]) => path.join(this.backend, ...kind, projectName, stackName);
        this.checkpointFile = `${ofStack("stacks")}.json`;
        this.copyFolders = [ofStack("backups"), ofStack("history")];
        this.lockFolder = ofStack("locks", "organization");
        this.passphraseFile = path.join(this.dir, "passphrase");
        this.newPassphraseFile = path.join(this.dir, ".new-passphrase");
        this.notesFile = path.join(this.dir, "stack.json");
        this.backendNoteFile = path.join(this.dir, "backend.json");
        this.runningFile = path.join(this.dir, ".running");
    }

    /** All that lies beside the checkpoint under its name, or among its copies. */
    filesAroundCheckpoint(): string[] {
        const beside = filesIn(path.dirname(this.checkpointFile));
        return [
            ...beside.filter((file) => file.startsWith(`${this.checkpointFile}.`)),
            ...this.copyFolders.flatMap(filesIn),
        ];
    }

    /** Those of them that the engine wrote: copies, history, metadata and unfinished writes. */
    engineFiles(): string[] {
        const name = /^cluster([.-]\d{15,}(\.checkpoint|\.history)?)?\.json(\.(bak|gz|attrs|\d{15,}))*(\.\w+\.tmp)?$/;
        return this.filesAroundCheckpoint().filter((file) => name.test(path.basename(file)));
    }
}
