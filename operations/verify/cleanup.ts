import { type Finding, hasStatus, Session } from "./session";

interface Namespace {
    status?: { conditions?: { status: string; message?: string }[] };
}

/** After an interruption it still asks for the removal, but does not wait for the cluster to finish it. */
export async function removeNamespace({ target, namespace, timeoutSeconds, signal }: Session): Promise<Finding> {
    const session = new Session(target, namespace, signal?.aborted ? 5 : timeoutSeconds);
    let [isAsked, isGone] = [false, false];

    async function attempt() {
        if (!isAsked) await session.text(session.path(), undefined, "DELETE");
        isAsked = true;
        if (signal?.aborted) return;
        const { status } = await session.json<Namespace>(session.path());
        const reasons = status?.conditions?.filter((each) => each.status === "True").map(({ message }) => message);
        throw new Error(`It is still there: ${reasons?.join("; ") || "the controller manager has not emptied it"}`);
    }

    const problems = await session.failuresOf([
        () =>
            attempt().catch((error) => {
                isGone = hasStatus(error, 404);
                if (!isGone) throw error;
            }),
    ]);
    return {
        message: `the namespace ${namespace} is ${isGone ? "gone" : isAsked ? "being removed" : "left"}`,
        problems,
        remedy: isAsked ? "It goes by itself once that is mended." : `Run: kubectl delete namespace ${namespace}`,
    };
}
