import { etcdGates, gatesLockedOff, gatesLockedOn, kubernetesGates } from "./name-tables";
import { absence, entriesOf, existsIn, type Verdict } from "./table";

/** Makes a judge of one program's gates. Its verdicts follow the gate's name. */
export function gateJudge(program: string, version: string): (gate: string, on: boolean) => Verdict {
    const known = entriesOf({ switch: program === "etcd" ? etcdGates : kubernetesGates });
    const [lockedOn, lockedOff] = [entriesOf({ switch: gatesLockedOn }), entriesOf({ switch: gatesLockedOff })];
    return (gate, on) => {
        const absent = absence(known, gate, { name: program, version, ifUnknown: "will not start" });
        if (absent) return { warning: absent };
        const lock = (on ? lockedOff : lockedOn).get(gate);
        if (!lock || !existsIn(lock, version)) return undefined;
        return { error: `is locked to ${!on}, so ${program} ${version} will not start. Remove it.` };
    };
}
