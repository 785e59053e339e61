// The constant expressions that a .tfvars file may hold. The HCL libraries for Node parse but do not evaluate, and
// take a second to start. tests/formats/terraform.test.ts compares this with OpenTofu.
import { toBoolean } from "../conform";
import { Errors, type Data, type Located, type Path } from "../data";
import { limits, tooDeep } from "../limits";
import { numberOf, Numeral, operatorLevels, plain } from "./operators";
import { Scanner } from "./scanner";

const identifier = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
const keywords = new Map([
    ["true", true],
    ["false", false],
    ["null", null],
]);
const escapes: Record<string, string> = { n: "\n", r: "\r", t: "\t", '"': '"', "\\": "\\" };

/** Stands for a value whose problem has been noted, so that parsing can go on to the next. */
const failed = Symbol("failed");

class Parser {
    readonly errors = new Errors();
    readonly lines = new Map<string, number>();
    private readonly path: Path = [];
    private depth = 0;
    /** Inside brackets the end of a line is a blank. Inside braces it ends the value. */
    private bracketed = false;

    constructor(private readonly input: Scanner) {}

    body(): Data {
        const variables: Data = {};
        while (!this.input.skip(true).done) {
            const name = this.input.take(identifier)?.[0];
            if (name === undefined || !this.next(/=(?!=)/y))
                this.input.fail("Each line of a .tfvars file starts with `name =`, with no quotes around the name.");
            this.define(variables, name);
            if (this.next(/\n|$/y) === undefined)
                this.input.fail(
                    "Something follows the value on its line. Text needs double quotes, and each variable its own line.",
                );
        }
        return variables;
    }

    private next(pattern: RegExp): string | undefined {
        return this.input.skip(this.bracketed).take(pattern)?.[0];
    }

    private note(cause: string, line = this.input.line): typeof failed {
        this.errors.add(this.input.place(line), cause);
        return failed;
    }

    private nested<T>(bracketed: boolean, parse: () => T): T {
        if (++this.depth > limits.nesting) this.input.fail(tooDeep);
        const outer = this.bracketed;
        this.bracketed = bracketed;
        const value = parse();
        this.bracketed = outer;
        this.depth--;
        return value;
    }

    private member(step: string | number): unknown {
        this.path.push(step);
        this.lines.set(JSON.stringify(this.path), this.input.line);
        const value = plain(this.expression());
        this.path.pop();
        return value;
    }

    private define(map: Data, key: string): void {
        if (key === "__proto__") this.input.fail("`__proto__` cannot be a key. Rename it.");
        if (Object.hasOwn(map, key))
            this.note(`This key is also set at line ${this.lines.get(JSON.stringify([...this.path, key]))}. Keep one.`);
        map[key] = this.member(key);
    }

    private expression(): unknown {
        const condition = this.binary(0);
        if (!this.next(/\?/y)) return condition;
        return this.nested(this.bracketed, () => {
            const yes = this.expression();
            if (!this.next(/:/y)) this.input.fail("This condition lacks its `:`.");
            const no = this.expression();
            const holds = toBoolean(condition);
            if (holds === undefined)
                return condition === failed ? failed : this.note("A condition must be true or false.");
            return holds ? yes : no;
        });
    }

    private binary(index: number): unknown {
        const level = operatorLevels[index];
        if (!level) return this.unary();
        let left = this.binary(index + 1);
        for (let sign = this.next(level.pattern); sign; sign = this.next(level.pattern)) {
            const right = this.binary(index + 1);
            if (left === failed || right === failed) left = failed;
            else
                left =
                    level.operators[sign]?.(left, right) ?? this.note(`\`${sign}\` cannot be applied to these values.`);
        }
        return left;
    }

    private unary(): unknown {
        const sign = this.next(/[-!]/y);
        if (!sign) return this.term();
        const operand = this.nested(this.bracketed, () => this.unary());
        if (operand === failed) return failed;
        const result = sign === "-" ? 0 - numberOf(operand) : toBoolean(operand);
        if (result === undefined || Number.isNaN(result))
            return this.note(`\`${sign}\` cannot be applied to this value.`);
        return sign === "-" ? result : !result;
    }

    private term(): unknown {
        const { input } = this;
        const { line } = input;
        const digits = input.take(/\d+(\.\d+)?(e[-+]?\d+)?/iy)?.[0];
        if (digits && input.peek(/\.\w/y)) input.fail("An address or a version is text, and needs double quotes.");
        if (digits && input.peek(/[a-z_]/iy))
            input.fail("Something follows the value. A number takes no unit, and text needs double quotes.");
        if (digits) return new Numeral(digits);
        if (input.take(/"/y)) return this.quoted();
        const heredoc = input.take(/<<(-?)([\w-]+)[^\S\n]*\n/y);
        if (heredoc) return this.heredoc(heredoc[2] ?? "", heredoc[1] === "-", line);
        if (input.peek(/[[{]\s*for\s+\w+\s*(,|in\b)/y))
            input.fail("A `for` expression cannot be evaluated here. Write the value out.");
        if (input.take(/\[/y)) return this.list(/\]/y, line);
        if (input.take(/\{/y)) return this.object(line);
        if (input.take(/\(/y)) return this.enclosed(/\)/y);
        const word =
            input.take(identifier)?.[0] ?? input.fail("A value is missing here. Text needs straight double quotes.");
        if (keywords.has(word)) return keywords.get(word);
        if (this.next(/\(/y)) {
            this.note("A .tfvars file cannot call a function. Write the value out.", line);
            this.list(/\)/y, line);
            return failed;
        }
        input.take(/[\w.*-]*/y);
        while (input.take(/\[[^\]\n]*\][\w.*-]*/y));
        return this.note(
            "A .tfvars file cannot refer to other values. Write the value out; text needs double quotes.",
            line,
        );
    }

    private enclosed(closer: RegExp): unknown {
        return this.nested(true, () => {
            const value = this.expression();
            return this.next(closer) ? value : this.input.fail("A closing bracket is missing here.");
        });
    }

    private list(closer: RegExp, line: number): unknown[] {
        return this.nested(true, () => {
            const items: unknown[] = [];
            while (!this.next(closer)) {
                if (this.input.done) this.input.fail("This bracket is never closed.", line);
                items.push(this.member(items.length));
                if (!this.next(/,/y) && !this.input.peek(closer) && !this.input.done)
                    this.input.fail("A comma or a closing bracket is missing before this.");
            }
            return items;
        });
    }

    private object(line: number): Data {
        return this.nested(false, () => {
            const map: Data = {};
            while (!this.input.skip(true).take(/\}/y)) {
                if (this.input.done) this.input.fail("This brace is never closed.", line);
                const key = this.input.take(identifier)?.[0] ?? this.text(this.term());
                if (!this.next(/=(?!=)|:/y))
                    this.input.fail("A key needs `=` after it, and double quotes if it holds dots or slashes.");
                this.define(map, key);
                if (this.next(/[,\n]|(?=\})|$/y) === undefined)
                    this.input.fail("A comma or a closing brace is missing before this.");
            }
            return map;
        });
    }

    private text(value: unknown): string {
        if (typeof plain(value) === "object") this.note("Only text, numbers and booleans can be part of a string.");
        return String(plain(value));
    }

    /** One piece that starts with `$` or `%`. */
    private template(): string {
        const escaped = this.input.take(/\$(\$\{)|%(%\{)|([$%])(?!\{)/y);
        if (escaped) return escaped[1] ?? escaped[2] ?? escaped[3] ?? "";
        if (!this.input.take(/\$\{(?!~)/y))
            this.input.fail("A template directive cannot be evaluated here. Write the text out.");
        return this.text(this.enclosed(/\}/y));
    }

    private quoted(): string {
        let text = "";
        while (!this.input.take(/"/y)) {
            const [whole, escape, code] =
                this.input.take(/[^"\\$%\n]+|\\([nrt"\\])|\\(u[\da-fA-F]{4}|U00(?:10|0[\da-fA-F])[\da-fA-F]{4})/y) ??
                [];
            if (whole !== undefined)
                text += code ? String.fromCodePoint(parseInt(code.slice(1), 16)) : escape ? escapes[escape] : whole;
            else if (this.input.peek(/[$%]/y)) text += this.template();
            else
                this.input.fail(
                    this.input.peek(/\\/y)
                        ? "A backslash starts no known escape. Double it."
                        : "This string is not closed on its line.",
                );
        }
        return text;
    }

    private heredoc(marker: string, flush: boolean, line: number): string {
        const end = new RegExp(`[^\\S\\n]*${marker}[^\\S\\n]*(?=\\n|$)`, "y");
        const lines: { indent: string; rest: string }[] = [];
        while (!this.input.take(end)) {
            if (this.input.done) this.input.fail("This heredoc is never closed.", line);
            const indent = this.input.take(/[^\S\n]*/y)?.[0] ?? "";
            let rest = "";
            while (!this.input.take(/\n|$/y)) rest += this.input.take(/[^$%\n]+/y)?.[0] ?? this.template();
            lines.push({ indent, rest });
        }
        const margin = lines.reduce(
            (least, { indent, rest }) => (rest ? Math.min(least, indent.length) : least),
            flush ? Infinity : 0,
        );
        return lines.map(({ indent, rest }) => `${rest ? indent.slice(margin) : indent}${rest}\n`).join("");
    }
}

/** The variables in a .tfvars file. */
export function parseTfvars(text: string, file: string): Located<Data> {
    const parser = new Parser(new Scanner(text, file));
    const value = parser.errors.attempt(() => parser.body()) ?? {};
    parser.errors.throwIfAny();
    const place = (path: Path = []): string => {
        const line = parser.lines.get(JSON.stringify(path));
        return line ? `${file}:${line}` : path.length > 0 ? place(path.slice(0, -1)) : file;
    };
    return { value, place };
}
