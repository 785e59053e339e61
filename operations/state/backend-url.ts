// The URL of a Pulumi backend. It may hold a password, so no message quotes it as it was given.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { InvalidInputError } from "../../core/problems";

export interface BackendUrl {
    scheme: string;
    /** For Pulumi alone. */
    full: string;
    /** For messages and notes. */
    shown: string;
    /** Takes the URL's secrets out of a text of Pulumi's. */
    hide(text: string): string;
}

const buckets = ["s3", "gs", "azblob"];
const schemes = [...buckets, "file", "https", "http", "postgres"];
const secretParameter = /pass|secret|token|sig|key|credential/i;

const refusal = (message: string) => new InvalidInputError([{ path: "--backend", message }]);

/** Whether it is Pulumi Cloud or a server like it, which has no files and no paths. */
export const isService = ({ scheme }: BackendUrl) => scheme.startsWith("http");

/** The backend writes its side files of metadata in place, so a kill could leave one that blocks every read. */
export const folderUrl = (dir: string) => `${pathToFileURL(dir).href}?metadata=skip`;

function decoded(text: string): string {
    try {
        return decodeURIComponent(text);
    } catch {
        return text;
    }
}

/** Pulumi would take a relative path from its own working folder, which is a temporary one. */
function fileBackend(rest: string, stateDir: string): BackendUrl {
    if (rest === "" || /[?#]|^[^/]*@/.test(rest)) {
        throw refusal("takes only a folder's path after file://, as in file:///mnt/team/prod.");
    }
    const dir = path.resolve(decoded(rest).replace(/^~(?=\/|$)/, os.homedir()));
    if (!fs.existsSync(dir) || !fs.statSync(dir).isDirectory()) {
        throw refusal(
            `${dir} is not a folder. Check the path, and that it is mounted. For a new state, make it first.`,
        );
    }
    if (fs.existsSync(stateDir) && fs.realpathSync(stateDir) === fs.realpathSync(dir)) {
        throw refusal(`${dir} is the state folder itself. Leave out --backend, or name another folder.`);
    }
    return { scheme: "file", full: folderUrl(dir), shown: pathToFileURL(dir).href, hide: (text) => text };
}

export function parseBackendUrl(given: string, stateDir: string): BackendUrl {
    const [, scheme = "", rest = ""] = /^([a-z0-9]+):\/\/(.*)$/.exec(given) ?? [];
    if (!schemes.includes(scheme)) {
        const starts = schemes.map((each) => `${each}://`).join(", ");
        throw refusal(`is not the URL of a Pulumi backend. It starts with one of ${starts}.`);
    }
    if (scheme === "file") return fileBackend(rest, stateDir);

    const url = URL.canParse(given) ? new URL(given) : undefined;
    // An "@" further on means that a "/" or "?" in a password has ended the host too early.
    if (!url?.host || /[\s#]|[/?].*@/.test(rest)) {
        throw refusal(
            'is not a well-formed URL. It needs a bucket or host. Percent-encode any space, "#" or stray "@".',
        );
    }
    if (/\$[{(a-z_]|\{\{/i.test(decoded(url.host + url.pathname))) {
        throw refusal("holds a variable that nothing has expanded. Write its value out.");
    }
    if (buckets.includes(scheme) && (url.username || url.password)) {
        throw refusal("holds a user or a password, which Pulumi does not read there. Give them in the environment.");
    }

    const secrets = [url.password || url.username];
    const query = url.search.replace(/([^?&=]+)=([^&]*)/g, (pair, name: string, value: string) => {
        if (!secretParameter.test(name) && !decoded(value).includes("@")) return pair;
        secrets.push(value, /:([^:]*)@/.exec(decoded(value))?.[1] ?? "");
        return `${name}=***`;
    });
    const shown = `${scheme}://${url.host}${url.pathname.replace(/\/+$/, "")}${query}`;
    const spellings = secrets.flatMap((each) => [each, decoded(each), encodeURIComponent(decoded(each))]);
    const hide = (text: string) =>
        spellings
            .filter((each) => each !== "")
            .reduce((safe, each) => safe.replaceAll(each, "***"), text.replaceAll(given, shown))
            .replace(/:\/\/[^\s/]*@/g, "://");
    return { scheme, full: given, shown, hide };
}
