import type { NodeRole } from "../arguments";
import { renderAssets } from "../assets";
import { bootFileAssets, type BootFileRenderer, bootFileRenderer, checkBootFileSizes } from "../boot";
import { type ByRole, nextRevision } from "../changes/revisions";
import { once } from "../data";
import type { Revisions } from "../node/revisions";
import { throwawaySecrets } from "../pki/issue";
import { refusal } from "../problems";
import { distinctSettings } from "../settings/machine";
import { withKnownRoots } from "./arguments";
import type { Available, Needs } from "./available";

/** One run's files. Each is rendered when it is first asked for, and is undefined where a preview lacks its parts. */
export class Rendering {
    /** A revision that a preview does not know is one of the same length here, to measure files with. */
    private readonly revisions: Revisions;
    private renderer?: BootFileRenderer;

    constructor(
        readonly available: Available,
        readonly manifests: () => Record<string, string>,
        private readonly knownRevisions: ByRole<number>,
        private readonly now: Date,
    ) {
        const { controller = nextRevision(0, now), worker = nextRevision(0, now) } = knownRevisions;
        this.revisions = { controller, worker };
    }

    readonly assets = once(() => {
        const secrets = this.available.secretsFor({});
        return secrets && renderAssets(this.available.settings, secrets, this.manifests());
    });

    bootFiles(role: NodeRole, needs: Needs): BootFileRenderer | undefined {
        const secrets = this.available.secretsFor(needs);
        if (!secrets || this.knownRevisions[role] === undefined) return undefined;
        return (this.renderer ??= bootFileRenderer(this.available.settings, secrets, this.revisions));
    }

    /** The whole asset folder, one file at a time. */
    folderFiles(): Iterable<[string, string]> | undefined {
        const [assets, secrets] = [this.assets(), this.available.secretsFor({})];
        if (!assets || !secrets) return undefined;
        return concat(Object.entries(assets), bootFileAssets(this.available.settings, secrets, this.revisions));
    }

    async refuseLargeBootFiles(): Promise<void> {
        if (distinctSettings(this.available.settings).every(({ bootFiles }) => bootFiles.maxBytes === undefined))
            return;
        // Where a preview lacks keys, throwaway ones of the same kind have the same size.
        const settings = withKnownRoots(this.available);
        const secrets = this.available.secretsFor({ workers: [] }) ?? (await throwawaySecrets(settings, this.now));
        const problems = checkBootFileSizes(settings, secrets, this.revisions);
        if (problems.length > 0) throw refusal(problems);
    }
}

function* concat<T>(...lists: Iterable<T>[]): Iterable<T> {
    for (const list of lists) yield* list;
}
