// What an update refuses so that no Secret becomes unreadable. agent/with-kms.sh refuses the same, by what runs.
import { describeKms, kmsArguments, kmsDistance, nextKmsState, pluginsIn, readEachOther } from "../../pki/kms";
import type { Findings } from "../../problems";
import { Review } from "../review";
import { flowText } from "./next-step";
import type { ClusterRecord } from "./record";

function checkPhase(review: Review, { kms: from }: ClusterRecord, { kms: goal }: ClusterRecord): void {
    if (readEachOther(from, goal)) return;
    const next = nextKmsState(from, goal);
    const [first, second] = pluginsIn(next);
    if (first && first.name === second?.name) {
        review.error(
            "apiServer.kms.endpoint",
            `cannot change alone, because another plugin could not read the Secrets that carry this name: keep ${first.endpoint}, or change apiServer.kms.name too, which migrates them`,
        );
        return;
    }
    const { kms, kmsMigration } = kmsArguments(next, goal);
    review.error(
        "apiServer.kms",
        `would leave Secrets unreadable, which are ${describeKms(from)}. The next of ${kmsDistance(from, goal)} steps ` +
            "is below: put it in place of kms and kmsMigration, update, and run every controller's script. Then ask " +
            "for the goal again. `cluster-bootstrap apply`, or `applyCluster` in a program, makes the whole journey.\n" +
            `    ${flowText({ apiServer: { ...(kms && { kms }), ...(kmsMigration && { kmsMigration }) } })}`,
    );
}

function checkPods(review: Review, before: ClusterRecord, after: ClusterRecord): void {
    for (const { name, endpoint } of pluginsIn(after.kms)) {
        const pod = new Map(Object.entries(before.kmsPods ?? {})).get(name);
        const stays = pluginsIn(before.kms).some((it) => it.name === name && it.endpoint === endpoint);
        if (pod === undefined || !stays || !after.kmsPods || Object.hasOwn(after.kmsPods, name)) continue;
        review.error(
            `staticPods.${pod}`,
            `serves the KMS plugin ${name} at ${endpoint}, without which Secrets cannot be read: keep it on the controllers until the migration away from it has ended, and remove it then`,
        );
    }
}

export function checkKms(before: ClusterRecord, after: ClusterRecord): Findings {
    const review = new Review();
    checkPhase(review, before, after);
    checkPods(review, before, after);
    return review;
}
