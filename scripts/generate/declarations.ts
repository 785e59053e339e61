import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { argumentSchema } from "../../core/settings/schema";
import { traitsByPattern } from "../../core/settings/traits";
import { ownerOf } from "../../core/settings/schema/overrides";

/** A property of an interface, or the items of a list or map, as the source declares it. */
export interface Declared {
    /** Such as `nodes.*.roles`. `*` stands for any key or index. */
    pattern: string;
    /** Such as `nodes.<name>.taints[].key`. */
    path: string;
    /** In Markdown. */
    type: string;
    optional: boolean;
    /** Whether its type is an `Input` or an `Output`. */
    late: boolean;
    /** Such as `NodeArgs.roles`. Items have none. */
    member?: string;
    /** The whole doc comment. Items have none. */
    doc?: string;
}

export const root = join(__dirname, "../..");

function statementsOf(files: string[]): ts.Statement[] {
    return files.flatMap((file) => [
        ...ts.createSourceFile(file, readFileSync(join(root, file), "utf8"), ts.ScriptTarget.Latest, true).statements,
    ]);
}

function docOf(node: ts.Node): string {
    const [comment] = ts.getJSDocCommentsAndTags(node);
    return ts.getTextOfJSDocComment(comment?.comment)?.replace(/\s+/g, " ") ?? "";
}

/** The properties of an interface or class and of all that it holds, each before its parts. */
function declarationsOf(name: string, files: string[]): Declared[] {
    const members = new Map<string, readonly ts.Node[]>();
    const choices = new Map<string, string[]>();
    for (const statement of statementsOf(files)) {
        if (ts.isInterfaceDeclaration(statement) || ts.isClassDeclaration(statement)) {
            members.set(statement.name?.text ?? "", statement.members);
        }
        const [constant] = ts.isVariableStatement(statement) ? statement.declarationList.declarations : [];
        const object =
            constant?.initializer && ts.isAsExpression(constant.initializer) && constant.initializer.expression;
        if (object && ts.isObjectLiteralExpression(object)) {
            const values = object.properties
                .filter(ts.isPropertyAssignment)
                .map(({ initializer }) => initializer.getText());
            choices.set(
                constant.name.getText(),
                values.map((value) => `\`${JSON.parse(value)}\``),
            );
        }
    }

    function properties(owner: string, parent?: Pick<Declared, "pattern" | "path">): Declared[] {
        return (members.get(owner) ?? []).flatMap((member) => {
            if (!(ts.isPropertySignature(member) || ts.isPropertyDeclaration(member)) || !member.type) return [];
            const key = member.name.getText();
            const place = parent
                ? { pattern: `${parent.pattern}.${key}`, path: `${parent.path}.${key}` }
                : { pattern: key, path: key };
            return describe(member.type, {
                ...place,
                optional: Boolean(member.questionToken),
                late: false,
                member: `${owner}.${key}`,
                doc: docOf(member),
            });
        });
    }

    function describe(node: ts.TypeNode, own: Omit<Declared, "type">): Declared[] {
        const name = ts.isTypeReferenceNode(node) ? node.typeName.getText().replace(/^pulumi\./, "") : node.getText();
        const last = ts.isTypeReferenceNode(node) ? node.typeArguments?.at(-1) : undefined;
        if (last && (name === "Input" || name === "Output")) return describe(last, { ...own, late: true });

        const item = ts.isArrayTypeNode(node) ? node.elementType : name === "Record" ? last : undefined;
        if (item) {
            const [kind, suffix] = name === "Record" ? ["map", ".<name>"] : ["list", "[]"];
            const parts = describe(item, {
                pattern: `${own.pattern}.*`,
                path: own.path + suffix,
                optional: false,
                late: false,
            });
            return [{ ...own, type: `${kind} of ${parts[0]?.type.replace(/^\w+/, "$&s")}` }, ...parts];
        }
        if (members.has(name)) return [{ ...own, type: "object" }, ...properties(name, own)];
        if (choices.has(name)) return [{ ...own, type: choices.get(name)?.join(", ") ?? "" }];
        if (name === "FreeForm") return [{ ...own, type: "value" }];
        if (["string", "number", "boolean"].includes(name)) return [{ ...own, type: name }];
        throw new Error(`${own.path} has the type ${name}, which is declared in none of ${files.join(", ")}.`);
    }

    return properties(name);
}

/** For a pattern within a machine's own section, that of the cluster's key. */
export function clusterPattern(pattern: string): string | undefined {
    const owner = ownerOf(pattern);
    return owner && pattern.slice(owner.length + 1);
}

export function declaredArguments(): Declared[] {
    const files = readdirSync(join(root, "core/arguments")).map((file) => `core/arguments/${file}`);
    // A machine's own sections have the keys of the cluster's, which are listed once.
    return declarationsOf("ClusterBootstrapArgs", files).filter(
        ({ pattern }) => !clusterPattern(pattern)?.includes("."),
    );
}

/** The patterns of the arguments that the schema makes secret as a whole, or whose items it does. */
export function secretArguments(): string[] {
    return [...traitsByPattern(argumentSchema)]
        .filter(([, { secrecy }]) => ["secret", "command", "credentials", "pod"].includes(`${secrecy}`))
        .map(([pattern]) => pattern.replace(/(\.\*)+$/, ""));
}

export function declaredOutputs(): Declared[] {
    return declarationsOf("ClusterBootstrap", [
        "components/cluster-bootstrap.ts",
        "core/pki/report.ts",
        "core/artifacts/index.ts",
    ]);
}

/** The parts of a doc comment: "Text. Default: `1`. Terraform: `name`." */
export function splitDoc(doc = "") {
    const [, text = "", fallback, terraform] =
        /^(.*?)(?: Default: (.*?)\.)?(?: Terraform: `(\w+)`\.)?$/.exec(doc) ?? [];
    return { text, fallback, terraform };
}

export function saysSecret(doc = ""): boolean {
    return /(^|\. )Secret\.|Credentials in it are secret/.test(doc);
}

/** The default as a value, where the comment gives one and not a rule. */
export function literalDefault({ doc, type }: Declared): unknown {
    const literal = /^`([^`<]*)`$/.exec(splitDoc(doc).fallback ?? "")?.[1];
    if (literal === undefined) return undefined;
    if (type === "number") return /^\d+$/.test(literal) ? Number(literal) : undefined;
    return type === "boolean" || literal === '""' ? JSON.parse(literal) : literal;
}
