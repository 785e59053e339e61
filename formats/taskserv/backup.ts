import type { Problem } from "../../core/problems";
import { toNumber } from "../conform";
import { isMap, textOf, valueAt, within, type Located } from "../data";

const weekdays = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/** The numbers that one field of a cron expression stands for. */
function cronValues(field: string, [first, last]: [number, number]): number[] | undefined {
    const values: number[] = [];
    for (const part of field.split(",")) {
        const match = /^(?:(\*)|(\d+)(?:-(\d+))?)(?:\/([1-9]\d*))?$/.exec(part);
        if (!match) return undefined;
        const [, all, from = first, to = all || match[4] ? last : from, step = 1] = match;
        if (Number(from) < first || Number(to) > last || Number(from) > Number(to)) return undefined;
        for (let value = Number(from); value <= Number(to); value += Number(step)) values.push(value);
    }
    return [...new Set(values)].sort((a, b) => a - b);
}

/** Unset where systemd cannot say the same, or the meaning is unsure: six fields may start with seconds or end with years. */
export function calendarFromCron(expression: string): string | undefined {
    const fields = expression.trim().split(/\s+/);
    if (fields.length !== 5) return undefined;
    // With both, cron runs on either day and systemd only when they coincide.
    if (fields[2] !== "*" && fields[4] !== "*") return undefined;
    const ranges: [number, number][] = [
        [0, 59],
        [0, 23],
        [1, 31],
        [1, 12],
        [0, 7],
    ];
    const parts = ranges.map((range, index) => {
        const field = fields[index] ?? "";
        if (field === "*") return "*";
        const values = cronValues(
            index === 4
                ? field.replace(/[a-z]{3}/gi, (day) =>
                      String(weekdays.findIndex((name) => name.toLowerCase() === day.toLowerCase())),
                  )
                : field,
            range,
        );
        return (
            values &&
            [...new Set(values.map((value) => (index === 4 ? weekdays[value] : String(value).padStart(2, "0"))))].join()
        );
    });
    const [minute, hour, day, month, weekday] = parts;
    return parts.includes(undefined)
        ? undefined
        : `${weekday === "*" ? "" : `${weekday} `}*-${month}-${day} ${hour}:${minute}:00`;
}

/** Only an interval that divides the hour or the day has a calendar expression. */
export function calendarFromInterval(every: string): string | undefined {
    const [, count, unit = ""] = /^(\d+)([smhd])$/.exec(every) ?? [];
    const minutes = Number(count) * ({ s: 1 / 60, m: 1, h: 60, d: 1440 }[unit] ?? NaN);
    const named = { 60: "hourly", 1440: "daily", 10080: "weekly" }[minutes];
    if (named || !Number.isInteger(minutes)) return named;
    if (60 % minutes === 0) return `*-*-* *:00/${minutes}:00`;
    return minutes % 60 === 0 && 1440 % minutes === 0 ? `*-*-* 00/${minutes / 60}:00:00` : undefined;
}

/** How `concerns` refers to a backup policy is not known, so one is recognised by its own fields. */
function policiesIn(from: Located): Located[] {
    if (!isMap(from.value)) return [];
    if (isMap(from.value.schedule) || isMap(from.value.retention)) return [from];
    return Object.keys(from.value).flatMap((key) => policiesIn(within(from, key)));
}

export interface Backup {
    schedule?: string;
    keep?: number;
}

/** What `concerns` says about backups, as far as `etcd.backup` can say it too. */
export function backupIn(concerns: Located, warnings: Problem[]): Backup | undefined {
    const [policy, second] = policiesIn(concerns);
    if (!policy || second) {
        const cause = second ? "it holds several backup policies" : "it holds no backup schedule or retention";
        warnings.push({
            path: concerns.place(),
            message: `concerns has no effect, as ${cause}. For backups, set etcd.backup.`,
        });
        return undefined;
    }
    const text = (...path: string[]) => textOf(valueAt(policy.value, path));
    const kind = text("schedule", "kind");
    const schedule =
        kind === "cron"
            ? calendarFromCron(text("schedule", "cron_expr"))
            : kind === "interval"
              ? calendarFromInterval(text("schedule", "every"))
              : undefined;
    if (!schedule && valueAt(policy.value, ["schedule"]) !== undefined) {
        warnings.push({
            path: policy.place(["schedule"]),
            message: "This schedule has no sure systemd calendar expression. Set etcd.backup.schedule.",
        });
    }
    const message =
        "Of concerns, only a backup's schedule and retention.keep_last have an effect. Send backups on with etcd.backup.hook.";
    warnings.push({ path: concerns.place(), message });
    const keep = toNumber(valueAt(policy.value, ["retention", "keep_last"]));
    if (keep === undefined && text("retention", "keep_last") !== "") {
        warnings.push({
            path: policy.place(["retention", "keep_last"]),
            message: "keep_last has no effect, as it is not a plain number. Write it without a unit or a leading zero.",
        });
    }
    return { schedule, keep };
}
