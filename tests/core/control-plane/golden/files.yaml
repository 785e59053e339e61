admission-config.yaml:
  apiVersion: apiserver.config.k8s.io/v1
  kind: AdmissionConfiguration
  plugins:
  - name: EventRateLimit
    configuration:
      apiVersion: eventratelimit.admission.k8s.io/v1alpha1
      kind: Configuration
      limits:
      - type: Namespace
        qps: 500
        burst: 5000
audit-policy.yaml:
  apiVersion: audit.k8s.io/v1
  kind: Policy
  omitStages:
  - RequestReceived
  rules:
  - level: None
    nonResourceURLs:
    - /healthz*
    - /livez*
    - /readyz*
    - /version
  - level: None
    users:
    - system:kube-controller-manager
    - system:kube-scheduler
    - system:apiserver
    verbs:
    - get
    - update
    resources:
    - group: coordination.k8s.io
      resources:
      - leases
  - level: None
    userGroups:
    - system:nodes
    verbs:
    - get
    - update
    resources:
    - group: coordination.k8s.io
      resources:
      - leases
  - level: None
    verbs:
    - create
    - update
    - patch
    resources:
    - group: ""
      resources:
      - events
    - group: events.k8s.io
      resources:
      - events
  - level: Metadata
authentication-config.yaml:
  apiVersion: apiserver.config.k8s.io/v1
  kind: AuthenticationConfiguration
  anonymous:
    enabled: true
    conditions:
    - path: /healthz
    - path: /livez
    - path: /readyz
  jwt:
  - issuer:
      url: https://login.example.com
      audiences:
      - kubernetes
    claimMappings:
      username:
        claim: sub
        prefix: "oidc:"
      groups:
        claim: groups
        prefix: "oidc:"
controller-manager.conf:
  apiVersion: v1
  kind: Config
  clusters:
  - name: controller-manager-cluster
    cluster:
      server: https://127.0.0.1:6443
      certificate-authority: /etc/kubernetes/pki/ca-bundle.crt
  users:
  - name: controller-manager-user
    user:
      client-certificate: /etc/kubernetes/pki/controller-manager.crt
      client-key: /etc/kubernetes/pki/controller-manager.key
  contexts:
  - name: controller-manager-context
    context:
      cluster: controller-manager-cluster
      user: controller-manager-user
  current-context: controller-manager-context
scheduler.conf:
  apiVersion: v1
  kind: Config
  clusters:
  - name: scheduler-cluster
    cluster:
      server: https://127.0.0.1:6443
      certificate-authority: /etc/kubernetes/pki/ca-bundle.crt
  users:
  - name: scheduler-user
    user:
      client-certificate: /etc/kubernetes/pki/scheduler.crt
      client-key: /etc/kubernetes/pki/scheduler.key
  contexts:
  - name: scheduler-context
    context:
      cluster: scheduler-cluster
      user: scheduler-user
  current-context: scheduler-context
