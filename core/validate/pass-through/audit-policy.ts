// `apiServer.auditPolicy`, as the API server reads it.
import { readKubernetesMap } from "../../kubernetes-yaml";
import type { Findings } from "../../problems";
import type { Settings } from "../../settings/types";
import { auditPolicyTakesAnyGroup } from "../../releases/versions";
import { asSentence, checkFields, FieldReport, listOf, mapOf, textOf } from "./fields";
import type { Table } from "./table";

const policyFields: Table = {
    text: "apiVersion kind omitStages[]",
    switch: "omitManagedFields",
    groups: {
        metadata: { open: true },
        "rules[]": {
            text: "level namespaces[] nonResourceURLs[] omitStages[] userGroups[] users[] verbs[]",
            switch: "omitManagedFields",
            groups: { "resources[]": { text: "group resourceNames[] resources[]" } },
        },
    },
};

const levels: unknown[] = ["None", "Metadata", "Request", "RequestResponse"];

function checkStages(field: string, stages: unknown, report: FieldReport): void {
    listOf(stages).forEach((stage, index) => {
        report.choose(`${field}[${index}]`, stage, "RequestReceived ResponseStarted ResponseComplete Panic");
    });
}

function checkResources(field: string, given: Record<string, unknown>, version: string, report: FieldReport): void {
    const { group, resources, resourceNames } = given;
    const isAny = group === "*" && auditPolicyTakesAnyGroup(version);
    if (group === "v1" || group === "core") report.warn(`${field}.group`, 'matches nothing. The core group is "".');
    else if (group && typeof group === "string" && !isAny && !/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/.test(group)) {
        report.error(`${field}.group`, "must be an API group without its version, such as apps.");
    }
    if (listOf(resourceNames).length > 0 && listOf(resources).length === 0) {
        report.error(`${field}.resourceNames`, "needs resources beside it. Add them.");
    }
    if (listOf(resources).some((resource) => /[A-Z, ]/.test(textOf(resource)))) {
        report.warn(`${field}.resources`, "has an item that matches nothing. Give each as a plural, such as secrets.");
    }
}

function checkRule(rule: Record<string, unknown>, index: number, version: string, report: FieldReport): void {
    const field = `rules[${index}]`;
    if (!levels.includes(rule.level)) report.error(`Rule ${index + 1}`, `needs a level: one of ${levels.join(", ")}.`);
    checkStages(`${field}.omitStages`, rule.omitStages, report);
    const urls = listOf(rule.nonResourceURLs);
    if (urls.some((url) => !/^(\*|\/[^*]*\*?)$/.test(textOf(url)))) {
        report.error(`${field}.nonResourceURLs`, 'must each start with "/", and have "*" only at the end.');
    }
    if (urls.length > 0 && listOf(rule.resources).length + listOf(rule.namespaces).length > 0) {
        report.error(field, "has nonResourceURLs beside resources or namespaces. Make two rules of it.");
    }
    listOf(rule.resources).forEach((item, at) =>
        checkResources(`${field}.resources[${at}]`, mapOf(item), version, report),
    );
}

export function checkAuditPolicy({ apiServer, kubernetesVersion: version }: Settings, findings: Findings): void {
    if (apiServer.auditPolicy === undefined) return;
    const path = "apiServer.auditPolicy";
    const refuse = (message: string) => void findings.errors.push({ path, message });
    const { map: policy, fault } = readKubernetesMap(apiServer.auditPolicy);
    if (fault) return refuse(asSentence(fault));
    if (policy.apiVersion !== "audit.k8s.io/v1" || policy.kind !== "Policy") {
        return refuse("Give the text of a policy, with apiVersion audit.k8s.io/v1 and kind Policy.");
    }
    if (listOf(policy.rules).length === 0) {
        return refuse("The API server refuses a policy without rules. To log nothing, give one rule with level None.");
    }
    const report = new FieldReport(path, findings);
    checkFields(policy, policyFields, { name: "the API server", version, ifUnknown: "ignores it" }, report);
    checkStages("omitStages", policy.omitStages, report);
    listOf(policy.rules).forEach((rule, index) => checkRule(mapOf(rule), index, version, report));
}
