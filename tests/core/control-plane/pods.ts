import assert from "node:assert/strict";
import { parse } from "yaml";
import { staticPods } from "../../../core/control-plane";
import { toYaml } from "../../../core/manifest";
import type { Settings } from "../../../core/settings";
import { controllersOf } from "../../../core/topology";

/** One static pod as the kubelet reads it, with its flags and variables by name. */
export function podOf(settings: Settings, program: string, controller = 0) {
    const found = staticPods(settings, controllersOf(settings)[controller]!).find(({ name }) => name === program);
    assert.ok(found, `no pod ${program}`);
    const { spec } = parse(toYaml(found.pod));
    const [container] = spec.containers;
    const args: string[] = container.command.slice(1);
    const all = (name: string) =>
        args.filter((arg) => arg.startsWith(`--${name}=`)).map((arg) => arg.slice(name.length + 3));
    return {
        spec,
        container,
        args,
        all,
        files: found.files,
        env: Object.fromEntries((container.env ?? []).map((item: Record<string, string>) => [item.name, item.value])),
        flag(name: string): string | undefined {
            assert.ok(all(name).length <= 1, `--${name} is given twice`);
            return all(name)[0];
        },
    };
}
