import { dayOf } from "../pki/report";
import { hour } from "../pki/x509";
import type { Settings } from "../settings/types";
import type { Branch, Lifetime } from "./certificates";
import { bar, count, html, type Html } from "./html";

interface Line extends Lifetime {
    label: string;
    /** How long before its end it needs attention. */
    notice: number;
}

/** Leaves of one CA that expire on one day share a line, so the timeline stays short. */
function linesOf({ title, lifetime, others, leaves }: Branch, settings: Settings): Line[] {
    const groups = new Map<string, Branch["leaves"]>();
    for (const leaf of leaves.toSorted((a, b) => a.lifetime.to - b.lifetime.to)) {
        const key = `${dayOf(leaf.lifetime.to)} ${leaf.lifetime.issued}`;
        const group = groups.get(key) ?? [];
        groups.set(key, group);
        group.push(leaf);
    }
    // In a CA's last stretch its leaves get shorter and shorter lives.
    const authority = { notice: settings.certsValidityPeriodHours * hour };
    return [
        { ...lifetime, ...authority, label: title },
        ...others.map((other) => ({ ...other, ...authority, label: `${title}, only trusted` })),
        ...[...groups.values()].flatMap(([first, ...rest]) => {
            if (!first) return [];
            const label = `↳ ${first.name}${rest.length > 0 ? ` and ${count(rest.length, "other")}` : ""}`;
            return [{ ...first.lifetime, label, notice: settings.pki.earlyRenewalHours * hour }];
        }),
    ];
}

function timeLeft(milliseconds: number): string {
    const days = Math.floor(milliseconds / hour / 24);
    if (milliseconds < 0) return "expired";
    if (days < 2) return `in ${count(Math.floor(milliseconds / hour), "hour")}`;
    return days < 730 ? `in ${count(days, "day")}` : `in ${(days / 365.25).toFixed(1)} years`;
}

export function timelineSection(settings: Settings, tree: Branch[], now: Date): Html {
    const today = now.getTime();
    const lines = tree.flatMap((branch) => linesOf(branch, settings));
    const start = Math.min(today, ...lines.map(({ from }) => from));
    const end = Math.max(today, ...lines.map(({ to }) => to));
    const at = (time: number) => (time - start) / (end - start);

    const rows = lines.map(({ label, from, to, notice, issued }) => {
        const state = to < today ? "expired" : to - today < notice ? "warning" : "ok";
        return html`<li class="${state}">
            <span>${label}</span>
            <span class="track"
                >${bar(at(from), at(to), `${state}${issued ? "" : " planned"}`)}${bar(at(today), at(today), "today")}</span
            >
            <span
                ><time>${dayOf(to)}</time>
                <span class="left">${issued ? timeLeft(to - today) : "if issued today"}</span></span
            >
        </li>`;
    });
    const ticks = [0, 1, 2, 3, 4].map((quarter) => html`<span>${dayOf(start + ((end - start) * quarter) / 4)}</span>`);
    const planned = lines.some(({ issued }) => !issued);
    return html`<ul class="timeline">
            ${rows}
            <li><span></span><span class="axis muted">${ticks}</span></li>
        </ul>
        <p class="muted">
            The upright line is today. An update renews each leaf in its last
            ${count(settings.pki.earlyRenewalHours, "hour")}; a CA has to be rotated.
            ${planned && "A hatched bar is a certificate that was not read from an asset folder."}
        </p>`;
}
