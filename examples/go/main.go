package main

import (
	bootstrap "example.com/pulumi-cluster-bootstrap/sdk/go/clusterbootstrap"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		issuer := bootstrap.IssuerBuiltin
		cluster, err := bootstrap.NewClusterBootstrap(ctx, "site", &bootstrap.ClusterBootstrapArgs{
			ClusterName:       pulumi.String("site"),
			ApiServers:        pulumi.ToStringArray([]string{"192.0.2.11"}),
			KubernetesVersion: pulumi.StringRef("1.36.2"),
			CniVersion:        pulumi.StringRef("3.32.4"),
			ServiceCidr:       pulumi.String("10.96.0.0/16"),
			EnableAggregation: pulumi.BoolRef(true),
			Pki:               &bootstrap.PkiArgsArgs{Issuer: &issuer},
			// An address may also be another resource's output, such as a server's.
			Nodes: map[string]bootstrap.NodeArgsArgs{
				"cp-1":     {Role: bootstrap.NodeRoleController, Address: pulumi.String("192.0.2.11")},
				"worker-1": {Role: bootstrap.NodeRoleWorker, Address: pulumi.String("192.0.2.21")},
			},
			Runtime: &bootstrap.RuntimeArgsArgs{
				Registries: map[string]bootstrap.RegistryArgsArgs{
					"registry.example.com": {
						Username: pulumi.String("site"),
						Password: config.RequireSecret(ctx, "registryPassword"),
					},
				},
			},
			AssetDir: pulumi.String("assets"),
		})
		if err != nil {
			return err
		}

		ctx.Export("server", cluster.Server)
		ctx.Export("kubeconfig", cluster.Kubeconfig)
		ctx.Export("workerUserData", cluster.Nodes.MapIndex(pulumi.String("worker-1")).CloudInit())
		return nil
	})
}
