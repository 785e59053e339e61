// A VPC over three zones. Machines have no public address, and the API is behind a load balancer.
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";

export const clusterName = "cloud";
export const region = aws.config.requireRegion();
export const vpcCidr = "10.0.0.0/16";
/** The cloud controller finds its cluster's machines, subnets and security group by this tag. */
export const tags = { [`kubernetes.io/cluster/${clusterName}`]: "owned" };

const vpc = new aws.ec2.Vpc("cloud", { cidrBlock: vpcCidr, enableDnsHostnames: true, tags });
const vpcId = vpc.id;

function subnets(kind: string, firstRange: number, routes: aws.ec2.RouteTable, role: string) {
    return ["a", "b", "c"].map((zone, at) => {
        const subnet = new aws.ec2.Subnet(`${kind}-${zone}`, {
            vpcId,
            availabilityZone: region + zone,
            cidrBlock: `10.0.${firstRange + at}.0/24`,
            tags: { ...tags, [`kubernetes.io/role/${role}`]: "1" },
        });
        const link = new aws.ec2.RouteTableAssociation(`${kind}-${zone}`, {
            subnetId: subnet.id,
            routeTableId: routes.id,
        });
        // So nothing starts in a subnet that has no routes yet.
        return link.id.apply(() => subnet.id);
    });
}

const cidrBlock = "0.0.0.0/0";
const gateway = new aws.ec2.InternetGateway("cloud", { vpcId });
const publicRoutes = new aws.ec2.RouteTable("public", { vpcId, routes: [{ cidrBlock, gatewayId: gateway.id }] });
const publicSubnets = subnets("public", 101, publicRoutes, "elb");

const nat = new aws.ec2.NatGateway("cloud", {
    subnetId: publicSubnets[0],
    allocationId: new aws.ec2.Eip("nat", { domain: "vpc" }).id,
});
const privateRoutes = new aws.ec2.RouteTable("private", { vpcId, routes: [{ cidrBlock, natGatewayId: nat.id }] });
/** 10.0.1.0/24, 10.0.2.0/24 and 10.0.3.0/24. */
export const privateSubnets = subnets("private", 1, privateRoutes, "internal-elb");

export const s3Endpoint = new aws.ec2.VpcEndpoint("s3", {
    vpcId,
    serviceName: `com.amazonaws.${region}.s3`,
    routeTableIds: [privateRoutes.id],
});

const api = { protocol: "tcp", fromPort: 6443, toPort: 6443 };
const anything = { protocol: "-1", fromPort: 0, toPort: 0 };
const balancerGroup = new aws.ec2.SecurityGroup("api", {
    vpcId,
    ingress: [{ ...api, cidrBlocks: [new pulumi.Config().require("adminCidr")] }],
    egress: [{ ...api, cidrBlocks: [vpcCidr] }],
});
export const nodeGroup = new aws.ec2.SecurityGroup(
    "nodes",
    {
        vpcId,
        ingress: [
            { ...anything, self: true },
            { ...api, securityGroups: [balancerGroup.id] },
        ],
        egress: [{ ...anything, cidrBlocks: [cidrBlock] }],
        tags,
    },
    // The cloud controller adds rules for its own load balancers.
    { ignoreChanges: ["ingress"] },
);

export const balancer = new aws.lb.LoadBalancer("api", {
    loadBalancerType: "network",
    subnets: publicSubnets,
    securityGroups: [balancerGroup.id],
    enableCrossZoneLoadBalancing: true,
});
export const apiTargets = new aws.lb.TargetGroup("api", { vpcId, protocol: "TCP", port: 6443 });
export const apiListener = new aws.lb.Listener("api", {
    loadBalancerArn: balancer.arn,
    protocol: "TCP",
    port: 6443,
    defaultActions: [{ type: "forward", targetGroupArn: apiTargets.arn }],
});
