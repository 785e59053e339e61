/** Markup that is safe to put into a page. */
export class Html {
    constructor(readonly text: string) {}
}

export type Content = Html | string | number | false | undefined | Content[];

function render(content: Content): string {
    if (content instanceof Html) return content.text;
    if (Array.isArray(content)) return content.map(render).join("");
    if (content === false || content === undefined) return "";
    return String(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template whose values stay text, unless they are `Html` themselves. The source's indentation is dropped. */
export function html(strings: TemplateStringsArray, ...values: Content[]): Html {
    return new Html(strings.map((part, index) => part.replace(/\s+/g, " ") + render(values[index])).join(""));
}

export function table(headings: string[], rows: Content[][]): Html {
    const head = headings.map((heading) => html`<th scope="col">${heading}</th>`);
    const body = rows.map(
        (cells) =>
            html`<tr>
                ${cells.map((cell) => html`<td>${cell}</td>`)}
            </tr>`,
    );
    return html`<div class="scroll">
        <table>
            <thead>
                <tr>
                    ${head}
                </tr>
            </thead>
            <tbody>
                ${body}
            </tbody>
        </table>
    </div>`;
}

/** Closed at first, so that a browser lays out nothing of it, yet its search still finds the text. */
export function folded(summary: Content, content: Content): Html {
    return html`<details>
        <summary>${summary}</summary>
        ${content}
    </details>`;
}

export const code = (text: Content) => html`<code>${text}</code>`;
export const chips = (items: string[]) => items.map((item) => html`<span class="chip">${item}</span> `);

/** A bar over part of a track. Both ends are fractions of the track. */
export function bar(from: number, to: number, kind: string): Html {
    const percent = (fraction: number) => `${(Math.min(1, Math.max(0, fraction)) * 100).toFixed(2)}%`;
    return html`<span class="bar ${kind}" style="left:${percent(from)};width:${percent(to - from)}"></span>`;
}

export function count(number: number | bigint, noun: string): string {
    return `${number.toLocaleString("en")} ${noun}${Number(number) === 1 ? "" : "s"}`;
}
