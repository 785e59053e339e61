// The CAs of an asset folder that near their end.
import path from "node:path";
import { authorityNames } from "../../core/pki/names";
import { authorityWarning } from "../../core/pki/report";
import { authorityRoots } from "../../core/pki/types";
import type { Problem } from "../../core/problems";
import { certificatesIn } from "./disk";

export function authorityWarningsIn(assetDir: string, now: Date): Problem[] {
    return authorityRoots.flatMap((root) => {
        const [certificate] = certificatesIn(path.join(assetDir, "tls", `${authorityNames[root]}.crt`));
        return (certificate && authorityWarning(root, { cert: certificate.toString() }, now)) ?? [];
    });
}
