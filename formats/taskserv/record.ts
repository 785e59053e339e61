import type { Problem } from "../../core/problems";
import { printableKey } from "../../core/settings/mask";
import { oddCharacter, withCause } from "../../core/settings/slips";
import { nearest } from "../../core/settings/suggest";
import { toBoolean } from "../conform";
import { isAbsent, isMap, refuse, textOf, valueAt, within, type Data, type Located } from "../data";
import { strayKeys } from "../stray";
import { mappedFields, unmappedFields } from "./fields";

/** Contracts demand every field, so people leave the ones that do not apply empty. */
const isBlank = (value: unknown) =>
    isAbsent(value) || value === "" || (typeof value === "object" && Object.keys(value).length === 0);

/** One node's record, with its fields in the forms that the mapping needs. */
export class TaskservRecord {
    constructor(
        private readonly record: Located<Data>,
        private readonly warnings: Problem[],
    ) {}

    at(field: string): Located {
        return within(this.record, ...field.split("."));
    }

    has(field: string): boolean {
        return !isBlank(this.at(field).value);
    }

    warn(field: string, message: string): void {
        this.warnings.push({ path: this.at(field).place(), message });
    }

    fail(field: string, message: string): never {
        const { place, value } = this.at(field);
        return refuse(place(), withCause(`${field} ${message}`, oddCharacter(textOf(value))));
    }

    /** `value` is one item of the field, or all of it. */
    text(field: string, value = this.at(field).value): string | undefined {
        if (isAbsent(value) || value === "") return undefined;
        if (typeof value === "object") this.fail(field, "must be text.");
        if (/\$[a-z_{]|\{\{/i.test(String(value)))
            this.fail(field, "holds a placeholder, which only the provisioning tool can fill in. Write the value out.");
        return String(value).trim();
    }

    /** A list, or one text with commas. */
    list(field: string): string[] | undefined {
        const { value } = this.at(field);
        if (isBlank(value)) return undefined;
        const items = Array.isArray(value) ? value.map((item) => this.text(field, item)) : this.text(field)?.split(",");
        return items?.flatMap((item) => item?.trim() || []);
    }

    flag(field: string): boolean | undefined {
        return this.has(field)
            ? (toBoolean(this.at(field).value) ?? this.fail(field, "must be true or false."))
            : undefined;
    }

    /** An enum tag, which an export writes without its quote. */
    choice<const T extends string>(field: string, choices: T[]): T | undefined {
        const text = this.text(field)?.replace(/^'/, "").replace(/[-_]/g, "").toLowerCase();
        return text === undefined
            ? undefined
            : (choices.find((choice) => choice === text) ?? this.fail(field, `must be ${choices.join(" or ")}.`));
    }

    /** kubeadm's durations, such as `4m0s`. */
    seconds(field: string): number | undefined {
        const text = this.text(field);
        if (text === undefined) return undefined;
        const [whole, hours = 0, minutes = 0, seconds = 0] = /^(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/.exec(text) ?? [];
        if (!whole) this.fail(field, "must be a duration with its units, such as 4m0s.");
        return Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
    }

    /** Each is a URL, or the contract's `{prot, name, addr, port}`. */
    urls(field: string): string[] | undefined {
        const { value } = this.at(field);
        if (!Array.isArray(value) || value.length === 0) return this.list(field);
        return value.map((endpoint: unknown, index) => {
            if (!isMap(endpoint)) return this.text(field, endpoint) ?? "";
            this.warnings.push(...strayKeys(within(this.at(field), index), field, ["prot", "name", "addr", "port"]));
            const part = (key: string) => this.text(field, endpoint[key] ?? null);
            const host =
                part("addr") ??
                part("name") ??
                refuse(this.at(field).place([index]), "This endpoint has neither addr nor name. Add one.");
            return `${part("prot") ?? "https"}://${host.includes(":") && !host.startsWith("[") ? `[${host}]` : host}:${part("port") ?? 2379}`;
        });
    }

    /** Warns of the fields that say something and are not mapped. */
    warnOfTheRest(): void {
        for (const [field, value] of Object.entries(this.record.value)) {
            if (mappedFields.includes(field) || isBlank(value)) continue;
            const meant = nearest(field, mappedFields);
            const remedy =
                valueAt(unmappedFields, [field]) ?? (meant ? `Did you mean ${meant}?` : "It is not in the contract.");
            this.warnings.push({
                path: this.record.place([field]),
                message: withCause(`${printableKey(field)} has no effect. ${remedy}`, oddCharacter(field)),
            });
        }
        const { value: sysctl } = this.at("sysctl");
        if (!isBlank(sysctl) && (!isMap(sysctl) || Object.keys(sysctl).some((key) => key !== "disable_ipv6"))) {
            this.warn("sysctl", "Of sysctl, only disable_ipv6 has an effect. Put the others in host.sysctls.");
        }
    }
}
