import * as z from "zod/mini";
import type { FreeForm } from "../arguments";
import { withTraits } from "./traits";

/** No program's configuration is deeper, and a value that holds itself ends here. */
const deepest = 8;

function isData(value: unknown, depth = 0): boolean {
    if (typeof value === "number") return Number.isFinite(value);
    if (typeof value !== "object")
        return typeof value === "string" || typeof value === "boolean" || value === undefined;
    if (value === null) return true;
    const isPlain = Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));
    return isPlain && depth < deepest && Object.values(value).every((item) => isData(item, depth + 1));
}

/** A value in another program's own shape, which a rule checks. It is public, and `null` in a map counts as unset. */
export const freeForm = withTraits(
    (z.unknown() as z.ZodMiniType<FreeForm>).check(
        z.check<unknown>((payload) => {
            const { value } = payload;
            const message =
                "must be plain text, a number, true or false, or a list or mapping of those, without Outputs";
            if (value === undefined || !isData(value)) payload.issues.push({ code: "custom", input: value, message });
            else payload.value = JSON.parse(JSON.stringify(value, (_, item: unknown) => item ?? undefined));
        }),
    ),
    { secrecy: "public" },
);
