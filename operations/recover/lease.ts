// How far a member's data reaches. Some Lease is renewed every two seconds, so the latest one dates the last write.

export interface Reach {
    /** etcd's, as a decimal number. */
    revision: string;
    /** About when the last write was made, in RFC 3339. Unset if the data holds no Lease that can be read. */
    time?: string;
}

/** A field of a protobuf message whose fields are all varints or have a length, as Kubernetes's are. */
function fieldOf(message: Buffer | number | undefined, wanted: number): Buffer | number | undefined {
    if (typeof message !== "object") return undefined;
    let at = 0;
    function varint(bytes: Buffer): number {
        let value = 0;
        for (let scale = 1, byte = 128; byte >= 128; scale *= 128) value += ((byte = bytes[at++] ?? 0) % 128) * scale;
        return value;
    }
    while (at < message.length) {
        const [tag, value] = [varint(message), varint(message)];
        const content = tag % 8 === 2 ? message.subarray(at, (at += value)) : value;
        if (Math.floor(tag / 8) === wanted) return content;
    }
    return undefined;
}

/** The numbers of Unknown.raw, Lease.spec, LeaseSpec.renewTime and MicroTime.seconds. */
const pathToRenewal = [2, 2, 4, 1];
const magic = "k8s\0";

function renewalOf(stored: Buffer): string | undefined {
    const text = stored.toString("latin1");
    if (!text.startsWith(magic)) return /"renewTime":"([^"]+)"/.exec(text)?.[1];
    const seconds = pathToRenewal.reduce(fieldOf, stored.subarray(magic.length));
    return typeof seconds === "number" ? new Date(seconds * 1000).toISOString().replace(".000", "") : undefined;
}

/** Reads etcd's answer to `latest_lease`. Unset if there was none. */
export function reachIn(answer: string): Reach | undefined {
    if (!answer.startsWith("{")) return undefined;
    const { header, kvs } = JSON.parse(answer) as { header?: { revision?: string }; kvs?: { value?: string }[] };
    const time = renewalOf(Buffer.from(kvs?.[0]?.value ?? "", "base64"));
    return header?.revision === undefined ? undefined : { revision: header.revision, ...(time && { time }) };
}
