import { clusterMarks } from "../core/changes/marks";
import { aboveFolder, type ByRole, type MarkedRevision, nodeRoles } from "../core/changes/revisions";
import type { CheckedArguments } from "../core/deployment/arguments";
import type { Available } from "../core/deployment/available";
import type { IssuerInput } from "../core/deployment/issuer-input";
import { machinesNotice } from "../core/deployment/notices";
import type { Rendering } from "../core/deployment/rendering";
import type { Problem } from "../core/problems";
import { checkFolderMove, checkFolderRoots, checkFolderTransition, type FolderRecord } from "./asset-copy";
import { writeAssetCopy } from "./asset-copy";
import { readAssetRecord } from "./asset-folder";

/** The asset folder's part in one run, in the order of its methods. Each throws what the folder refuses. */
export class ClusterFolder {
    private recorded?: FolderRecord;
    private readonly revisions: ByRole<MarkedRevision> = {};

    private constructor(private readonly dir: string) {}

    /** Unset without `assetDir`, or while a preview does not know it. */
    static of({ settings: { assetDir }, unknown }: CheckedArguments): ClusterFolder | undefined {
        return assetDir === undefined || unknown.includes("assetDir") ? undefined : new ClusterFolder(assetDir);
    }

    /** Gives the warnings. */
    checkArguments({ settings }: CheckedArguments, { record, existing }: IssuerInput): Problem[] {
        const warnings = record ? checkFolderTransition(this.dir, settings, record) : [];
        checkFolderMove(this.dir, settings, existing);
        return warnings;
    }

    checkKeys({ settings, keys }: Available): void {
        checkFolderRoots(this.dir, settings, keys);
        this.recorded = readAssetRecord<FolderRecord>(this.dir);
    }

    /** The state's revisions, raised above any that the folder has given to other files. */
    raiseRevisions(numbers: ByRole<number>, marks: ByRole<string>): ByRole<number> {
        for (const role of nodeRoles) {
            const [number, mark] = [numbers[role], marks[role]];
            if (number && mark) this.revisions[role] = aboveFolder({ mark, number }, this.recorded?.revisions?.[role]);
        }
        return { controller: this.revisions.controller?.number, worker: this.revisions.worker?.number };
    }

    /** How the machines' files differ from those that the folder had before this run. */
    changes(available: Available): string | undefined {
        return machinesNotice(available, this.recorded);
    }

    /** Gives the warnings. */
    write(rendering: Rendering): Problem[] {
        const { settings, keys, marker } = rendering.available;
        const files = rendering.folderFiles();
        if (!files || !marker) return [];
        const machines = clusterMarks(settings, marker);
        return writeAssetCopy(this.dir, settings, keys, files, { revisions: this.revisions, machines });
    }
}
