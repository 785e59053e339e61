import { text } from "./fields";

/**
 * Why a text is not the local folder that its writer meant, if it is not. The file system would take each of these as
 * it stands, and keys would land in the working folder, or in one called `~` or `s3:`.
 */
export function localFolderFault(folder: string): string | undefined {
    const literally = 'For a folder that really has this name, put "./" before it';
    if (folder.trim() === "") return "is empty: name a folder, or leave it out";
    if (/^\s/.test(folder)) return `starts with a space: remove it. ${literally}`;
    if (folder.startsWith("~")) return `starts with "~", which only a shell expands: give the whole path. ${literally}`;
    if (/^(\$[{(A-Za-z_]|%\w+%)/.test(folder)) {
        return `starts with a variable, which nothing expands here: give the whole path. ${literally}`;
    }
    // One letter before a colon is a drive.
    if (/^([a-z][a-z0-9+.-]+:[/\\]|[\w.-]+@[\w.-]+:)/i.test(folder)) {
        return `is a URL or a place on another machine, but must be a local folder: give its path. ${literally}`;
    }
    return undefined;
}

export const localFolder = text("public", {
    expected: "the path of a local folder, on one line and not empty",
    // eslint-disable-next-line no-control-regex -- Refusing control characters takes naming them.
    pattern: /^[^\x00-\x1f\x7f-\x9f\u2028\u2029]+$/,
    test: (folder) => localFolderFault(folder) ?? true,
    standIn: "unknown",
});
