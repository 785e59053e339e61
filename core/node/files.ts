/** A file that a node is given. Its content ends in a newline, unless it is `verbatim`. */
export interface NodeFile {
    path: string;
    mode: number;
    content: string;
    /** Other arguments would leave it out, so the node remembers it and removes it when they do. */
    optional?: boolean;
    /** It differs between the machines of a role. */
    own?: boolean;
    /** It has the user's text, which may be anything and arrives byte for byte. */
    verbatim?: boolean;
    /** User data leaves it out. */
    scriptOnly?: boolean;
}

export const unitFolder = "/etc/systemd/system";

function file(mode: number) {
    return (path: string, content: string): NodeFile => ({
        path,
        mode,
        content: content.endsWith("\n") ? content : `${content}\n`,
    });
}

export const privateFile = file(0o600);
export const publicFile = file(0o644);
export const programFile = file(0o700);

export function optional(nodeFile: NodeFile): NodeFile {
    return { ...nodeFile, optional: true };
}

/** Thousands of workers share nearly all their files, so each is encoded once. */
export function perFile<T>(encode: (file: NodeFile) => T): (file: NodeFile) => T {
    const encoded = new WeakMap<NodeFile, T>();
    return (file) => {
        const text = encoded.get(file) ?? encode(file);
        encoded.set(file, text);
        return text;
    };
}
