// The machines, and what is published for them and for AWS.
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { type BootFiles, ClusterAddons } from "cluster-bootstrap";
import { discovery, payloads } from "./buckets";
import { cluster, controllers } from "./cluster";
import { controllerProfile } from "./iam";
import { apiListener, apiTargets, clusterName, nodeGroup, privateSubnets, tags } from "./network";

const config = new pulumi.Config();
const image = config.require("image");
// With one hop, only the machine itself gets an answer, and none of its pods.
const metadataOptions = { httpTokens: "required", httpPutResponseHopLimit: 1 };

const documents = Object.entries({
    ".well-known/openid-configuration": cluster.openidConfiguration,
    "openid/v1/jwks": cluster.serviceAccountJwks,
}).map(
    ([key, content]) =>
        new aws.s3.BucketObjectv2(key, { bucket: discovery.bucket, key, content, contentType: "application/json" }),
);
new aws.iam.OpenIdConnectProvider(
    "cloud",
    { url: discovery.url, clientIdLists: ["sts.amazonaws.com"] },
    { dependsOn: documents },
);

function publish(name: string, { payloadName: key, payload: content }: BootFiles) {
    // A member of a pool that is just starting still asks for the earlier payload.
    const retainOnDelete = name in cluster.pools;
    return new aws.s3.BucketObjectv2(`payload-${name}`, { bucket: payloads.bucket, key, content }, { retainOnDelete });
}

const targets = Object.entries(controllers).map(([name, privateIp], at) => {
    const instance = new aws.ec2.Instance(
        name,
        {
            ami: image,
            instanceType: "m6i.large",
            subnetId: privateSubnets[at],
            privateIp,
            vpcSecurityGroupIds: [nodeGroup.id],
            iamInstanceProfile: controllerProfile.name,
            metadataOptions,
            rootBlockDevice: { volumeSize: 50, volumeType: "gp3", encrypted: true },
            userData: cluster.nodes[name].cloudInit,
            tags: { ...tags, Name: name },
        },
        // New user data would stop the machine, and a new image would cost a controller its etcd member.
        { ignoreChanges: ["userData", "ami"], dependsOn: publish(name, cluster.nodes[name]) },
    );
    return new aws.lb.TargetGroupAttachment(name, { targetGroupArn: apiTargets.arn, targetId: instance.id });
});

const pools = {
    general: { imageId: image, instanceType: "m6i.xlarge", minSize: 2, maxSize: 10 },
    gpu: { imageId: config.require("gpuImage"), instanceType: "g5.xlarge", minSize: 0, maxSize: 4 },
};
// An empty group has no Node from which the autoscaler could learn these.
const gpuNodes = {
    "k8s.io/cluster-autoscaler/node-template/label/handler.node-restriction.kubernetes.io/nvidia": "true",
    "k8s.io/cluster-autoscaler/node-template/taint/nvidia.com/gpu": ":NoSchedule",
};
const groups = Object.entries(pools).map(([name, { imageId, instanceType, minSize, maxSize }]) => {
    const template = new aws.ec2.LaunchTemplate(
        name,
        {
            imageId,
            instanceType,
            vpcSecurityGroupIds: [nodeGroup.id],
            metadataOptions,
            blockDeviceMappings: [{ deviceName: "/dev/xvda", ebs: { volumeSize: 100, encrypted: "true" } }],
            userData: cluster.pools[name].cloudInit.apply((text) => Buffer.from(text).toString("base64")),
        },
        { dependsOn: publish(name, cluster.pools[name]) },
    );
    // By the first two tags the cluster autoscaler finds the group.
    const autoscaled = {
        "k8s.io/cluster-autoscaler/enabled": "true",
        [`k8s.io/cluster-autoscaler/${clusterName}`]: "owned",
        ...(name === "gpu" && gpuNodes),
    };
    return new aws.autoscaling.Group(name, {
        minSize,
        maxSize,
        vpcZoneIdentifiers: privateSubnets,
        launchTemplate: { id: template.id, version: template.latestVersion.apply(String) },
        tags: Object.entries({ ...tags, ...autoscaled }).map(([key, value]) => ({
            key,
            value,
            propagateAtLaunch: true,
        })),
    });
});

new ClusterAddons("cloud", { cluster }, { dependsOn: [apiListener, ...targets, ...groups] });

export const kubeconfig = cluster.kubeconfig;
