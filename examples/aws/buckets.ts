// Two buckets that are read without credentials: one by everybody, and one from inside the VPC alone.
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { s3Endpoint } from "./network";

function readableBucket(name: string, condition?: object) {
    const { id: bucket, arn, bucketRegionalDomainName } = new aws.s3.Bucket(name, { forceDestroy: true });
    const block = new aws.s3.BucketPublicAccessBlock(name, {
        bucket,
        blockPublicAcls: true,
        ignorePublicAcls: true,
        blockPublicPolicy: condition !== undefined,
        restrictPublicBuckets: condition !== undefined,
    });
    const read = { Effect: "Allow", Principal: "*", Action: "s3:GetObject", Resource: pulumi.interpolate`${arn}/*` };
    const policy = pulumi.jsonStringify({ Version: "2012-10-17", Statement: [{ ...read, Condition: condition }] });
    const access = new aws.s3.BucketPolicy(name, { bucket, policy }, { dependsOn: block });
    return { bucket: access.bucket, url: pulumi.interpolate`https://${bucketRegionalDomainName}` };
}

/** AWS reads the keys that sign service-account tokens here. */
export const discovery = readableBucket("discovery");
/** Machines fetch their encrypted boot files here. */
export const payloads = readableBucket("payloads", { StringEquals: { "aws:SourceVpce": s3Endpoint.id } });
