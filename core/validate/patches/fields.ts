// What the API server would refuse in an object, or the kubelet in a static pod. No message quotes a value.
import { isMap } from "../../data";
import type { KubernetesObject } from "../../manifest";
import { fieldPath } from "../../patches/fault";
import { type ApiType, fieldsOf, memberType, type Scalar, typeOfObject } from "../../patches/types";
import { nearest } from "../../settings/suggest";
import { amountOf, typeRules } from "./type-rules";

const isText = (value: unknown) => typeof value === "string";

const scalars: Record<Scalar, [fits: (value: unknown) => boolean, expected: string]> = {
    text: [isText, "text; quote it"],
    int: [Number.isInteger, "a whole number, without quotes"],
    bool: [(value) => typeof value === "boolean", "true or false, without quotes"],
    intOrText: [(value) => isText(value) || Number.isInteger(value), "a whole number or text"],
    quantity: [(value) => amountOf(value) >= 0, "a quantity, such as 100m or 170Mi"],
};

function* groupFaults(name: string, value: Record<string, unknown>, at: string): Generator<string> {
    const fields = fieldsOf(name);
    for (const key of Object.keys(value).filter((key) => !fields.has(key))) {
        const meant = nearest(key, [...fields.keys()]);
        const remedy = meant ? `did you mean ${meant}?` : "check its name and its indentation";
        yield `${fieldPath(at, key)} is no field of a ${name}; ${remedy}`;
    }
    for (const [key, { required }] of fields) {
        if (required && value[key] === undefined) yield `${fieldPath(at, key)} is required; give it`;
    }
    for (const fault of typeRules(name, value)) yield `${at}${at && ": "}${fault}`;
}

function* faultsOf(type: ApiType, value: unknown, at: string): Generator<string> {
    if (type.is === "open" || value === undefined) return;
    if (type.is === "scalar") {
        const [fits, expected] = scalars[type.scalar];
        if (!fits(value)) yield `${at} must be ${expected}`;
    } else if (type.is === "list") {
        if (!Array.isArray(value)) return yield `${at} must be a list`;
        for (const [index, item] of value.entries()) yield* faultsOf(type.of, item, fieldPath(at, index));
    } else {
        if (!isMap(value)) return yield `${at} must be a map`;
        if (type.is === "fields") yield* groupFaults(type.name, value, at);
        for (const [key, item] of Object.entries(value)) {
            if (item !== null) yield* faultsOf(memberType(type, key), item, fieldPath(at, key));
        }
    }
}

export function fieldFaults(object: KubernetesObject): string[] {
    return [...faultsOf(typeOfObject(object), object, "")];
}
