import fs from "node:fs";
import path from "node:path";
import { repository } from "../../support/engine";
import { sh } from "./shell";

/** A repository of the working tree's files, so that changes which are not committed are tried too. */
export async function freshClone(dir) {
    const listed = await sh("git ls-files -z --cached --others --exclude-standard", { cwd: repository });
    for (const file of listed.split("\0").filter((file) => file && fs.existsSync(path.join(repository, file)))) {
        fs.cpSync(path.join(repository, file), path.join(dir, file));
    }
    const git = "git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false";
    await sh(`git init -q && git add -A && ${git} commit -qm test --no-verify`, { cwd: dir });
}
