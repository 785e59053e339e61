// Who may do what in the AWS account. Workers get no role at all.
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";

const policy = (...statements: object[]) =>
    pulumi.jsonStringify({ Version: "2012-10-17", Statement: statements.map((it) => ({ Effect: "Allow", ...it })) });

// Without this key no Secret can be read, also from a backup.
export const secretsKey = new aws.kms.Key("secrets", { enableKeyRotation: true }, { protect: true });

const controllerRole = new aws.iam.Role("controller", {
    assumeRolePolicy: policy({ Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }),
});
const controllerRights = new aws.iam.RolePolicy("controller", {
    role: controllerRole.name,
    policy: policy(
        { Action: ["kms:Encrypt", "kms:Decrypt"], Resource: secretsKey.arn },
        // The cloud controller's, for Nodes and for Services of the type LoadBalancer.
        {
            Action: [
                "autoscaling:Describe*",
                "ec2:Describe*",
                "ec2:CreateSecurityGroup",
                "ec2:DeleteSecurityGroup",
                "ec2:AuthorizeSecurityGroupIngress",
                "ec2:RevokeSecurityGroupIngress",
                "ec2:CreateTags",
                "elasticloadbalancing:*",
                "iam:CreateServiceLinkedRole",
            ],
            Resource: "*",
        },
    ),
});
export const controllerProfile = new aws.iam.InstanceProfile("controller", { role: controllerRights.role });

/** A role for one service account of kube-system, and what a pod needs to take it. */
export function serviceAccountRole(account: string, issuerUrl: pulumi.Output<string>, policyArn: string) {
    const host = issuerUrl.apply((url) => new URL(url).host);
    const condition = host.apply((issuer) => ({
        [`${issuer}:sub`]: `system:serviceaccount:kube-system:${account}`,
        [`${issuer}:aud`]: "sts.amazonaws.com",
    }));
    // The identity provider waits for the cluster's keys, and the cluster for this role, so its ARN is spelt out.
    const provider = pulumi.interpolate`arn:aws:iam::${aws.getCallerIdentityOutput().accountId}:oidc-provider/${host}`;
    const role = new aws.iam.Role(account, {
        assumeRolePolicy: policy({
            Action: "sts:AssumeRoleWithWebIdentity",
            Principal: { Federated: provider },
            Condition: { StringEquals: condition },
        }),
    });
    new aws.iam.RolePolicyAttachment(account, { role: role.name, policyArn });
    const token = { serviceAccountToken: { audience: "sts.amazonaws.com", path: "token" } };
    return {
        env: [
            { name: "AWS_ROLE_ARN", value: role.arn },
            { name: "AWS_WEB_IDENTITY_TOKEN_FILE", value: "/run/secrets/aws/token" },
        ],
        volumes: [{ name: "aws", projected: { sources: [token] } }],
        volumeMounts: [{ name: "aws", mountPath: "/run/secrets/aws", readOnly: true }],
    };
}
