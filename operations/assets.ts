// An asset folder, for the operations that are given nothing else.
import fs from "node:fs";
import path from "node:path";
import type { Access } from "../core/access";
import { InvalidInputError } from "../core/problems";
import type { FolderRecord } from "../storage/asset-copy";
import { readAssetRecord } from "../storage/asset-folder";

export interface Assets {
    record: FolderRecord;
    access: Access;
    /** The text of an asset, by its path in the folder. */
    read(file: string): string;
}

export function openAssets(dir: string): Assets {
    const refuse = (message: string) => new InvalidInputError([{ path: "assetDir", message }]);
    const record = readAssetRecord<FolderRecord>(dir);
    if (!record) throw refuse(`${dir} holds no assets. Name the folder that apply, up or your program writes.`);
    if (!record.access) throw refuse(`${dir} is from an earlier release. Run up, or pulumi up, to write it again.`);
    function read(file: string): string {
        if (fs.existsSync(path.join(dir, file))) return fs.readFileSync(path.join(dir, file), "utf8");
        throw refuse(`${dir} lacks ${file}. Run up, or pulumi up, to write it again.`);
    }
    return { record, access: record.access, read };
}
