// What both ways of running a cluster are measured on: the same machines, releases and end of a boot.
import type { Lab } from "../tests/lab/harness";

export const controllers = ["c1", "c2", "c3"] as const;
export const worker = "w1";
export const [older, newer] = ["1.33.4", "1.34.3"];

/** In seconds. */
export interface Operations {
    boot: number;
    upgrade: number;
    renewal: number;
}

export async function secondsOf(what: string, work: () => Promise<unknown>): Promise<number> {
    const started = performance.now();
    await work();
    const seconds = (performance.now() - started) / 1000;
    console.error(`  ${what}: ${seconds.toFixed(1)} s`);
    return seconds;
}

/** Waits until cluster DNS gives this node the API's address, and its own API server is ready. */
function awaitAnswer(dns: string, api: string, isController: boolean): string {
    const name = "kubernetes.default.svc.cluster.local".split(".");
    const labels = name.map((label) => `\\x${label.length.toString(16).padStart(2, "0")}${label}`).join("");
    return `
        answers() {
            exec 3<>/dev/udp/${dns}/53 || return
            printf '\\x12\\x34\\x01\\0\\0\\x01\\0\\0\\0\\0\\0\\0${labels}\\0\\0\\x01\\0\\x01' | dd bs=512 iflag=fullblock >&3
            [ "$(timeout 0.5 dd bs=512 count=1 <&3 | tail -c 4 | od -An -tu1 | xargs | tr ' ' .)" = ${api} ]
        }
        until [ -e /var/lib/kubelet/pki ]; do sleep 0.5; done
        until (answers) 2>/dev/null; do sleep 0.5; done
        until ! ${isController} || curl -fsk -o /dev/null https://127.0.0.1:6443/readyz; do sleep 0.5; done`;
}

/** Seconds from the start of `form` until DNS answers on every machine. `form` itself may end later. */
export async function timeBoot(lab: Lab, form: () => Promise<unknown>): Promise<number> {
    const { dns, apiServer } = lab.settings;
    const answered = () =>
        Promise.all(
            lab.nodes.map((node) =>
                node.run(awaitAnswer(dns.serviceIp, apiServer.serviceIp, node.name !== worker), {
                    timeoutSeconds: 900,
                }),
            ),
        );
    return (await Promise.all([secondsOf("boot", answered), form()]))[0];
}
