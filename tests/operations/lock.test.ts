import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ClusterLock } from "../../operations/cluster-lock";

/** Keeps one Lease as an API server does. tests/lab/slow/kills.test.ts has the real one. */
function leaseStore() {
    let [lease, version] = [undefined, 0];
    function answer(method, body) {
        if (method === "GET") return lease ? { status: 200, body: structuredClone(lease) } : { status: 404 };
        const expected = (body.preconditions ?? body.metadata).resourceVersion;
        if (expected !== lease?.metadata.resourceVersion) return { status: 409 };
        lease = method === "DELETE" ? undefined : { ...body, metadata: { resourceVersion: `${++version}` } };
        return { status: 200 };
    }
    function client() {
        const link = { isUp: true, api: async (method, _, body) => (link.isUp ? answer(method, body) : { status: 0 }) };
        return { link, lock: new ClusterLock(link, () => {}, 0.3) };
    }
    return { client, isHeld: () => lease !== undefined };
}

describe("the cluster's lock", () => {
    it("goes to one of two that ask together, and is free once that one has ended", async () => {
        const store = leaseStore();
        const locks = [store.client().lock, store.client().lock];
        const [first, second] = await Promise.allSettled(locks.map((lock) => lock.hold()));
        assert.equal(first.status, "fulfilled");
        assert.match(second.reason.message, /Another apply or reset is under way: process \d+ on /);
        await locks[1].release();
        assert.ok(store.isHeld());
        await locks[0].release();
        assert.ok(!store.isHeld());
    });

    it("lapses when its holder falls silent, who then learns that it is lost", async () => {
        const store = leaseStore();
        const [old, next] = [store.client(), store.client()];
        await old.lock.hold();
        old.link.isUp = false;
        await next.lock.hold();
        old.link.isUp = true;
        await sleep(200);
        await assert.rejects(old.lock.hold(), /lost its lock/);
        await old.lock.release();
        assert.ok(store.isHeld());
        await next.lock.release();
    });

    it("is taken once there is an API", async () => {
        const store = leaseStore();
        const { link, lock } = store.client();
        link.isUp = false;
        await lock.hold();
        assert.ok(!store.isHeld());
        link.isUp = true;
        await lock.hold();
        assert.ok(store.isHeld());
        await lock.release();
    });
});
