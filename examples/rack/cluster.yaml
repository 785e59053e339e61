# A rack with no load balancer and no internet. The addresses and names are reserved for documentation: put in your own.
clusterName: rack
kubernetesVersion: 1.36.2
ssh: { user: ops }
pki: { selfRenewal: true }

# The controllers share this address.
apiServers: [192.0.2.200]
apiServer:
  virtualIp: 192.0.2.200
  oidc: { issuerUrl: "https://login.example.com", clientId: rack, groupsClaim: groups }
  authorizationModes: [Node, RBAC, Webhook]
kubeApiserverExtraFlags:
  - --authorization-webhook-config-file=/etc/company/webhook.yaml

# The rack's switch learns each node's pods by BGP, so nothing is encapsulated.
cni: calico
cniVersion: 3.32.4
networkEncapsulation: none
calico:
  bgp:
    asNumber: 64512
    mesh: false
    peers: [{ address: 192.0.2.1, asNumber: 64500 }]
nodeCidrs: [192.0.2.0/24]
serviceCidr: 10.96.0.0/16

dns:
  stubDomains: { corp.example: [192.0.2.53] }
patches:
  - target: { kind: Deployment, name: coredns }
    patch: |
      spec:
        template:
          spec:
            containers:
              - name: coredns
                resources: { limits: { memory: 512Mi } }

# Everything comes from the company's own servers. `artifacts` lists what they need.
imageRegistry: registry.example.com:5000/mirror
runtime:
  registries:
    registry.example.com:5000: { username: robot, password: replace-this-password }
install:
  mirror: https://files.example.com

host:
  trustedCas:
    # It signs the certificates of the registry, the mirror, the login and the webhook. Nobody has this one's key.
    company: |
      -----BEGIN CERTIFICATE-----
      MIIBszCCAVigAwIBAgIUP1b10JnRgSV2LcztD6qFEyLo1powCgYIKoZIzj0EAwIw
      FTETMBEGA1UEAwwKRXhhbXBsZSBDQTAgFw0yNjEyMzExNjAwMTNaGA8yMDU2MTIy
      MzE2MDAxM1owFTETMBEGA1UEAwwKRXhhbXBsZSBDQTBZMBMGByqGSM49AgEGCCqG
      SM49AwEHA0IABBLvaQnSamX2ISvKeRc06AUEOtn87kY0hZHdASAiB66sr7ZHSMY0
      y9UibjMZHD1H1MsUYIhLbkBZ7VhP5pXMp5GjgYMwgYAwHQYDVR0OBBYEFAmiGAa4
      b5eHz9bcJUIOOcpVV6dtMB8GA1UdIwQYMBaAFAmiGAa4b5eHz9bcJUIOOcpVV6dt
      MA8GA1UdEwEB/wQFMAMBAf8wDgYDVR0PAQH/BAQDAgIEMB0GA1UdHgEB/wQTMBGg
      DzANggtleGFtcGxlLmNvbTAKBggqhkjOPQQDAgNJADBGAiEA5kel+Jgwqid8Kzlj
      CEZmqEjS89og5fluMA4fmLQ3LhgCIQDm9cUb60HT5+KTa7LQYUc7KPMsS3fF436d
      l673yaUScw==
      -----END CERTIFICATE-----
  files:
    /etc/company/webhook.yaml:
      mode: "0600"
      roles: [controller]
      content: |
        apiVersion: v1
        kind: Config
        clusters: [{ name: policy, cluster: { server: "https://policy.example.com/authorize" } }]
        users: [{ name: api-server, user: { token: replace-this-token } }]
        contexts: [{ name: policy, context: { cluster: policy, user: api-server } }]
        current-context: policy

x-storage: &storage
  packages: [open-iscsi]
  sysctls:
    net.ipv4.tcp_rmem: 4096 262144 16777216
    net.ipv4.tcp_wmem: 4096 262144 16777216

nodes:
  cp-1: { role: controller, address: 192.0.2.11 }
  cp-2: { role: controller, address: 192.0.2.12 }
  cp-3: { role: controller, address: 192.0.2.13 }
  storage-1: { role: worker, address: 192.0.2.14, roles: [storage], host: *storage }
  storage-2: { role: worker, address: 192.0.2.15, roles: [storage], host: *storage }
  worker-1: { role: worker, address: 192.0.2.16 }
