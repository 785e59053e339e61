import { argumentSchema } from "../../settings/schema";
import { type Change, traitsByPattern } from "../../settings/traits";

/** What a change of each argument does to a running cluster. A test holds this complete, and true to `checkTransition`. */
export const changeTable: Record<string, Change> = Object.fromEntries(
    [...traitsByPattern(argumentSchema)].flatMap(([pattern, { change }]) =>
        change ? [[pattern.replaceAll("*", "<name>"), change]] : [],
    ),
);
