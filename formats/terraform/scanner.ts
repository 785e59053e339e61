import { refuse } from "../data";
import { pastingSlip } from "../text";

/** A place in a .tfvars file's text, which moves forward. */
export class Scanner {
    line = 1;
    private offset = 0;

    constructor(
        private readonly text: string,
        private readonly file: string,
    ) {}

    get done(): boolean {
        return this.offset >= this.text.length;
    }

    /** Never quotes the text, which may be a token. */
    fail(cause: string, line = this.line): never {
        const slip = pastingSlip(this.text, line);
        return refuse(this.place(line), slip ? `${cause} ${slip}` : cause);
    }

    place(line: number): string {
        return `${this.file}:${line}`;
    }

    /** `pattern` must be sticky. */
    peek(pattern: RegExp): RegExpExecArray | undefined {
        pattern.lastIndex = this.offset;
        return pattern.exec(this.text) ?? undefined;
    }

    take(pattern: RegExp): RegExpExecArray | undefined {
        const match = this.peek(pattern);
        if (match) {
            this.offset += match[0].length;
            this.line += match[0].split("\n").length - 1;
        }
        return match;
    }

    /** Passes blanks and comments, and the ends of lines where those do not end the value. */
    skip(newlines: boolean): this {
        while (this.take(/[^\S\n]+|(?:#|\/\/)[^\n]*|\/\*[^]*?\*\//y) ?? (newlines && this.take(/\n+/y)));
        if (this.peek(/\/\*/y)) this.fail("This comment is never closed.");
        return this;
    }
}
